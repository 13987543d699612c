"""The participant's window, on PsychoPy. Importing its modules needs a display."""

import ctypes
import sys

import pyglet

# Checking for an error after every call slows drawing. This counts only before pyglet.gl loads.
pyglet.options["debug_gl"] = False

if sys.platform == "win32":
    # Otherwise a scaled desktop stretches the window, and its pixels are not the monitor's.
    ctypes.windll.shcore.SetProcessDpiAwareness(2)
