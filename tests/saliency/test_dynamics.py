"""Integrators, apertures, weighting and the winner-take-all."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazerig.core.errors import GazerigError
from gazerig.saliency import (
    LeakyIntegrator,
    aperture_maxima,
    centre_weighted,
    fixation_weighted,
    integrate,
    scanpath,
    video_scanpath,
)


def test_integration_equals_the_circuit_stepped_at_a_tenth_of_a_millisecond():
    rng = np.random.default_rng(0)
    maps, onset_steps = 2 * rng.random((9, 2, 3, 4)), 100 + np.cumsum(rng.integers(100, 500, 9))
    volts = np.zeros((5001, 2, 3, 4))
    for step in range(onset_steps[0], 5000):
        amperes = 1e-9 * maps[np.searchsorted(onset_steps, step, "right") - 1]
        volts[step + 1] = volts[step] + 1e-4 / 5e-8 * (amperes - 1e-7 * volts[step])
    steps = np.array([*rng.integers(0, 5000, 30), 0, 5000, *onset_steps])
    ours = integrate(iter(maps), 7 + onset_steps * 1e-4, 7 + steps * 1e-4)
    assert ours == pytest.approx(volts[steps] / 0.01, abs=1e-6)


def test_integrators_refuse_to_go_back():
    units = LeakyIntegrator((1, 1))
    units.feed(np.ones((1, 1)), 2.0)
    with pytest.raises(GazerigError, match="in order"):
        units.read(1.0)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 15) | st.floats(0, 6))
def test_aperture_equals_a_search_of_every_cell(rows, columns, radius):
    maps = np.random.default_rng(rows).random((2, rows, columns))
    maxima, (y, x) = aperture_maxima(maps, radius), np.indices((rows, columns))
    for row, column in np.ndindex(rows, columns):
        inside = (y - row) ** 2 + (x - column) ** 2 <= radius**2
        assert np.array_equal(maxima[:, row, column], maps[:, inside].max(axis=1))


def test_weighting_is_a_gaussian_of_height_one():
    saliency = np.full((31, 41), 50.0)
    weighted = fixation_weighted(saliency, [10, 20], [5, 30], sigma_cells=5)
    assert weighted[0, 10, 5] == weighted[1, 20, 30] == 50
    assert weighted[0, 13, 9] == pytest.approx(50 * np.exp(-0.5))
    assert centre_weighted(saliency, 5)[[15, 15], [20, 30]] == pytest.approx([50, 50 * np.exp(-2)])


def test_attention_visits_peaks_by_strength_and_returns_only_later():
    saliency, peaks = np.zeros((30, 40)), [(20, 30), (5, 8), (25, 3), (10, 20)]
    saliency[tuple(np.transpose(peaks))] = 100, 90, 80, 70
    shifts = scanpath(saliency, duration_s=15)
    assert [shift[1:] for shift in shifts[:4]] == peaks
    assert next(shift.time_s for shift in shifts[1:] if shift[1:] == peaks[0]) > 1
    assert scanpath(0 * saliency) == []


def test_the_first_shift_comes_when_the_equations_say():
    # The unit relaxes from -20 mV, in 0.1 s, toward five times a 0.5 s rise to 20 mV.
    t = np.arange(0, 0.5, 1e-5)
    unit_v = 0.1 - 0.125 * np.exp(-t / 0.5) + 0.005 * np.exp(-t / 0.1)
    assert scanpath(np.eye(1))[0].time_s == pytest.approx(t[unit_v >= 0.001][0], abs=5e-4)


def test_attention_follows_a_clip():
    maps = np.zeros((2, 30, 40))
    maps[0, 4, 4] = maps[1, 22, 33] = 2
    first, second = video_scanpath(maps, [0, 0.5], end_s=1)
    assert (first[1:], second[1:]) == ((4, 4), (22, 33))
    assert second.time_s > 0.5
