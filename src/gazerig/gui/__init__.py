"""The experimenter's console and the replay viewer. Only this package imports Qt."""
