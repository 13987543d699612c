"""A simulated participant, and the simulated ISCAN that watches its eye."""
