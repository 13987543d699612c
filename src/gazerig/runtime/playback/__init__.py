"""A stored session as moments to draw. It needs no display, and runs no paradigm."""
