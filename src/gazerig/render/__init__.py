"""A scene with its overlays, as an image."""
