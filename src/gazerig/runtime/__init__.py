"""Builds a live, mock or replay rig around the engine, and owns its processes and teardown."""
