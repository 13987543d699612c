"""The SR Research EyeLink. All calls to pylink are made on one thread of one worker."""
