"""A dense buffer, a scaled desktop and a missing monitor: right to a pixel, or refused."""

import json
import subprocess
import sys

import pytest
from labs import needs_xvfb, on_xvfb

pytestmark = needs_xvfb

PROBE = """
import json
import numpy as np
from gazerig.core.errors import GazerigError
from gazerig.core.scene import CAMERA, Dot, Scene
from gazerig.hardware.settings import RigSettings
from gazerig.hardware.window import display
from gazerig.hardware.window.painter import Painter
from gazerig.stimuli.bitmaps import as_bitmap
from pyglet import gl

def rig(width_px, height_px, **settings):
    screen = dict(width_px=width_px, height_px=height_px, width_cm=40, height_cm=30, distance_cm=60)
    settings["refresh_hz"] = 60
    return RigSettings(screen=screen, display=settings, tracker=dict(kind="mouse"))

def lit(painter, scene):
    painter.draw(scene)
    rgb = np.empty((600, 800, 3), np.uint8)
    gl.glReadPixels(0, 0, 800, 600, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, rgb.ctypes.data)
    rows, columns = np.nonzero(rgb[::-1, :, 0] > 200)
    return [columns.mean() + 0.5, rows.mean() + 0.5]

found = {}
window = display._open(rig(800, 600, fullscreen=False), "black")
painter = Painter(window, rig(400, 300).screen, "black", None)  # as on a buffer twice as dense
found["dense"] = lit(painter, Scene(Dot((70, 220), 2)))
image = np.zeros((160, 192, 3), np.uint8)
image[:80, :96] = 255
painter.camera_image = as_bitmap(image)
found["camera"] = lit(painter, Scene(CAMERA))
window.close()
for name, wrong in dict(scaled=rig(1200, 900), missing=rig(800, 600, monitor=1)).items():
    try:
        display._open(wrong, "black")
    except GazerigError as error:
        found[name] = str(error)
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found():
    done = subprocess.run(on_xvfb(sys.executable, "-c", PROBE), capture_output=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return json.loads(next(line for line in done.stdout.splitlines() if line.startswith(b"{")))


def test_on_a_buffer_twice_as_dense_a_target_is_where_the_log_says(found):
    assert [px / 2 for px in found["dense"]] == pytest.approx([70, 220], abs=0.5)


def test_a_desktop_scaled_by_one_and_a_half_is_refused(found):
    assert "800x600" in found["scaled"] and "1200x900" in found["scaled"]


def test_a_missing_monitor_is_refused_and_not_swapped_for_the_operators(found):
    assert "display.monitor is 1" in found["missing"]


def test_the_trackers_camera_image_is_drawn_upright_in_the_middle(found):
    assert found["camera"] == pytest.approx([400 - 108, 300 - 90], abs=1)
