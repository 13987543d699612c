"""Displays, trackers and the simulated observer."""
