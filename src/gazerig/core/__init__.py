"""What every other package shares: geometry, samples, scenes, device protocols, errors."""
