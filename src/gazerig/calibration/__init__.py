"""Fits from a tracker's raw values to screen pixels."""
