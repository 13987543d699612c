"""Run as a script under a display: `gazerig`, saving the window's pixels as each flip had them.

python window_probe.py OUT.npz ARGUMENTS...
"""

import os
import sys
from contextlib import suppress

import numpy as np
import psutil

from gazerig.cli.app import main
from gazerig.runtime import rigs


def watch(window_class, pixels, loads):
    from pyglet import gl

    flip, show, prepare = window_class._flip, window_class.show, window_class.prepare
    is_scene = []

    def read_and_flip(window):
        if is_scene:
            width, height = window._window.size
            rgb = np.empty((height, width, 3), np.uint8)
            gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 1)
            gl.glReadPixels(0, 0, width, height, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, rgb.ctypes.data)
            if "PROBE_LOADS" not in os.environ:
                pixels.append(rgb[::-1])
        return flip(window)

    def show_scene(window, scene):
        is_scene[:] = [True]
        return show(window, scene)

    def measure_and_prepare(window, items):
        if items and "PROBE_LOADS" in os.environ:
            family = [psutil.Process(), *psutil.Process().children()]
            loads.append(
                np.sum([(p.num_fds(), p.num_threads(), p.memory_info().rss) for p in family], 0)
            )
        prepare(window, items)

    window_class._flip, window_class.show = read_and_flip, show_scene
    window_class.prepare = measure_and_prepare


if __name__ == "__main__":
    out, pixels, loads = sys.argv.pop(1), [], []
    watch(rigs._window_class(), pixels, loads)
    with suppress(SystemExit):
        main()
    np.savez(out, pixels=pixels, loads=loads)
