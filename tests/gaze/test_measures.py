import math

import numpy as np
import pytest
from gaze.traces import five_saccades

from gazerig.core.errors import GazerigError
from gazerig.core.settings import validate_settings
from gazerig.gaze import quality

NAN = math.nan


def test_missing_gaze_is_left_out_of_the_worked_example():
    x_deg, y_deg = [NAN, 1, -1, 1, -1], [0, 1, 1, -1, -1]
    assert quality.rms_s2s_deg(x_deg, y_deg) == pytest.approx(2.3094, abs=1e-4)
    assert quality.std_deg(x_deg, y_deg) == pytest.approx(1.4142, abs=1e-4)
    assert quality.bcea_deg2(x_deg, y_deg) == pytest.approx(9.5457, abs=1e-4)


def test_no_step_is_taken_across_missing_gaze():
    assert quality.rms_s2s_deg([0, 1, NAN, 50, 51], [0] * 5) == 1


def test_bcea_shrinks_with_correlation():
    x_deg, y_deg = (
        np.random.default_rng(0).multivariate_normal([0, 0], [[1, 1.2], [1.2, 4]], 9999).T
    )
    expected = 2 * -math.log(0.32) * math.pi * 1 * 2 * math.sqrt(1 - 0.6**2)
    assert quality.bcea_deg2(x_deg, y_deg) == pytest.approx(expected, rel=0.03)


def test_resting_precision_ignores_saccades():
    _, x_deg, y_deg = five_saccades(240, noise_deg=0.05)
    assert quality.resting_rms_s2s_deg(x_deg, y_deg, 1 / 240) == pytest.approx(2 * 0.05, rel=0.15)


@pytest.mark.parametrize("gaze", [[], [NAN, NAN]])
def test_no_gaze_gives_no_measure(gaze):
    assert math.isnan(quality.resting_rms_s2s_deg(gaze, gaze, 0.01))
    for measure in (quality.rms_s2s_deg, quality.std_deg, quality.bcea_deg2):
        assert math.isnan(measure(gaze, gaze))


def test_a_limit_given_as_a_percentage_is_refused():
    with pytest.raises(GazerigError, match="max_loss"):
        validate_settings(quality.TraceLimits, {"max_loss": 30}, "recipe.toml")
