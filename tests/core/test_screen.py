import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazerig.core.devices import SaliencyMap
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Media
from gazerig.core.screen import Screen
from gazerig.stimuli.catalogue import Placement

ITTI = Screen(width_px=640, height_px=480, width_cm=39.9, height_cm=29.7, distance_cm=80)
FULL_HD = Screen(width_px=1920, height_px=1080, width_cm=53, height_cm=30, distance_cm=60)
points = st.tuples(st.floats(-500, 2500), st.floats(-500, 1500))


def test_ittis_screen_spans_28_by_21_degrees():
    assert ITTI.angle_deg((0, 240), (640, 240)) == pytest.approx(28, abs=0.02)
    assert ITTI.angle_deg((320, 0), (320, 480)) == pytest.approx(21, abs=0.04)
    assert ITTI.length_px(28) == pytest.approx(640, abs=0.5)


@given(points)
def test_degrees_lead_back_to_the_same_pixel(point):
    assert FULL_HD.to_px(*FULL_HD.to_deg(*point)) == pytest.approx(point, abs=1e-6)


@given(points, points)
def test_angle_is_that_between_the_lines_of_sight(a, b):
    u, v = (np.array([(x - 960) * 53 / 1920, (y - 540) * 30 / 1080, 60]) for x, y in (a, b))
    expected = np.degrees(np.arctan2(np.linalg.norm(np.cross(u, v)), u @ v))
    assert FULL_HD.angle_deg(a, b) == pytest.approx(expected, abs=1e-6)


def test_one_point_in_every_frame_of_reference():
    rect = Placement().rect(Media("image", "", 640, 480), FULL_HD)
    assert (720 - rect.left_px, 360 - rect.top_px) == (80, 60)
    assert SaliencyMap(1, 0, False, np.zeros((30, 40)), rect).cell_at(720, 360) == (3, 5)
    x_deg, y_deg = FULL_HD.to_deg(720, 360)
    assert x_deg < 0 and y_deg < 0


@pytest.mark.parametrize(
    ("size", "placement", "rect"),
    [
        ((1280, 720), {}, (0, 60, 640, 360)),
        ((300, 960), {}, (245, 0, 150, 480)),
        ((101, 51), {}, (269, 214, 101, 51)),
        ((100, 50), {"width_px": 200}, (220, 190, 200, 100)),
        ((100, 50), {"height_deg": 4.47, "x_px": 100, "y_px": 50}, (0, 0, 200, 100)),
        ((100, 50), {"x_deg": -7.1}, (110, 215, 100, 50)),
    ],
)
def test_a_stimulus_is_shrunk_to_fit_unless_it_is_given_a_size(size, placement, rect):
    assert Placement(**placement).rect(Media("", "", *size), ITTI) == pytest.approx(rect, abs=0.1)


def test_unknown_geometry_is_asked_for():
    with pytest.raises(GazerigError, match="--px-per-deg"):
        Screen().to_deg(1, 2)
