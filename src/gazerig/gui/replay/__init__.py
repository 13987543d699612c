"""Stored sessions, played back."""
