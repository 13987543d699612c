"""The participant's window, on PsychoPy. Importing its modules needs a display."""

import pyglet

# Checking for an error after every call slows drawing. This counts only before pyglet.gl loads.
pyglet.options["debug_gl"] = False
