"""Finding and decoding images and clips."""
