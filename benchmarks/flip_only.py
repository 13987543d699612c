"""The control: PsychoPy flipping and doing nothing else, at the same priority as a run.

python flip_only.py WIDTH HEIGHT FLIPS
"""

import sys

from psychopy import logging, visual

from gazerig.hardware.priority import real_time

width_px, height_px, flips = map(int, sys.argv[1:])
logging.console.setLevel(logging.ERROR)
with real_time():
    window = visual.Window((width_px, height_px), checkTiming=False, allowGUI=False)
    for _ in range(60 + flips):
        window.flip()
