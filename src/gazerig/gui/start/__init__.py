"""Choosing, checking and starting a session."""
