"""A clip's sound, kept in step with its flips."""
