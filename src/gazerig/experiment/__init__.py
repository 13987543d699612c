"""The engine and the paradigms that it runs."""
