import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazerig.calibration.fits import affine, affine_spline, polynomial
from gazerig.calibration.fixations import find_fixation
from gazerig.calibration.procedure import Limits, Targets
from gazerig.calibration.screening import screen_points
from gazerig.core.screen import Screen

SCREEN = Screen(width_px=640, height_px=480, width_cm=39.9, height_cm=29.7, distance_cm=80)
GRID = np.array(Targets().grid_px(SCREEN))
seeds = st.integers(0, 10_000)


def camera(seed, bend=0.0):
    """Some mirrored, turned and unequally scaled view of the screen."""
    rng = np.random.default_rng(seed)
    angle, scales = rng.uniform(-0.3, 0.3), rng.uniform(0.05, 5, 2) * rng.choice([-1, 1], 2)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return lambda px: (px + bend * ((px - (320, 240))[:, ::-1] / 250) ** 2) @ turn * scales + 300


@given(seeds)
def test_every_fit_recovers_a_linear_camera_between_the_targets(seed):
    see, fresh = camera(seed), np.random.default_rng(seed).uniform(0, 480, (20, 2))
    for fit in (
        affine(see(GRID), GRID),
        affine_spline(see(GRID), GRID, 0.25),
        polynomial(see(GRID), GRID),
    ):
        assert fit(see(fresh)) == pytest.approx(fresh, abs=1e-5)


@given(seeds, st.floats(0, 1))
def test_the_spline_removes_its_share_of_each_residual(seed, share):
    raw = camera(seed, bend=12)(GRID)
    residuals = GRID - affine(raw, GRID)(raw)
    assert GRID - affine_spline(raw, GRID, share)(raw) == pytest.approx(
        (1 - share) * residuals, abs=1e-3
    )


@given(seeds, st.sets(st.integers(0, 8), max_size=3))
def test_the_polynomial_follows_a_bent_camera_and_stays_tame_with_points_missing(seed, missing):
    see, fresh = (
        camera(seed, bend=12),
        np.random.default_rng(seed).uniform(GRID[0], GRID[8], (50, 2)),
    )
    kept = np.delete(GRID, list(missing), axis=0)
    error_px = np.abs(polynomial(see(kept), kept)(see(fresh)) - fresh).max()
    assert error_px < (30 if missing else 1)


@given(seeds, st.sets(st.integers(0, 8), max_size=2))
def test_up_to_two_bad_points_are_the_ones_dropped(seed, bad):
    rng = np.random.default_rng(seed)
    looked = GRID + rng.normal(0, 2, GRID.shape)
    for point, angle in zip(bad, rng.uniform(0, 2 * np.pi, 2), strict=False):
        looked[point] += 80 * np.array([np.cos(angle), np.sin(angle)])
    verdict = screen_points(camera(seed)(looked), GRID, SCREEN, Limits())
    assert verdict.passed
    assert set(np.flatnonzero(~verdict.kept)) == bad


def test_five_points_fail():
    raw = camera(0)(GRID)
    raw[[1, 3, 5, 7]] = np.nan
    assert "only 5 points" in screen_points(raw, GRID, SCREEN, Limits()).reason


@pytest.mark.parametrize("raw", [np.ones((9, 2)), GRID * (1, 0), np.full((9, 2), np.nan)])
def test_a_frozen_or_absent_signal_gives_no_fit(raw):
    verdict = screen_points(raw, GRID, SCREEN, Limits())
    assert not verdict.passed and not verdict.kept.any()


def test_a_large_grid_sheds_its_bad_points():
    grid = np.array(Targets(columns=7, rows=5).grid_px(SCREEN))
    looked = grid.copy()
    looked[[0, 8, 17, 20, 33]] += 90
    verdict = screen_points(camera(1)(looked), grid, SCREEN, Limits())
    assert np.flatnonzero(~verdict.kept).tolist() == [0, 8, 17, 20, 33]


@pytest.mark.parametrize("rate_hz", [60, 240, 1000])
def test_the_fixation_is_found_past_a_late_saccade_an_undershoot_and_a_blink(rate_hz):
    time_s = np.arange(0, 1.4, 1 / rate_hz)
    x = np.select([time_s < 0.42, time_s < 0.55], [0, 90], 100.0)
    raw = np.column_stack([x, x]) + np.random.default_rng(0).normal(0, 0.3, (len(x), 2))
    raw[(time_s > 0.97) & (time_s < 1.13)] += 25  # the lid
    raw[(time_s > 1.0) & (time_s < 1.1)] = np.nan
    assert find_fixation(time_s, raw, 0).median == pytest.approx([100, 100], abs=0.3)
    raw[time_s > 0.5] = np.nan
    assert find_fixation(time_s, raw, 0) is None
