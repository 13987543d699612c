"""A running session, followed through its journal."""
