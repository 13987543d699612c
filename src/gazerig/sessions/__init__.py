"""The journal, the session file, and other programs' recordings."""
