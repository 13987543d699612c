import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazerig.sessions.sample_times import estimate_times

seeds = st.integers(0, 10_000)


def link(seed, seconds=20, rate_hz=240, drift=1e-4, burst_s=0.016):
    """True times, and their arrivals through a batching adapter and a busy scheduler."""
    rng = np.random.default_rng(seed)
    true_s = 5000 + rng.uniform() + np.arange(seconds * rate_hz) / rate_hz * (1 + drift)
    batches = np.ceil(true_s / burst_s) if burst_s else np.arange(len(true_s))
    _, batch = np.unique(batches, return_inverse=True)
    late_s = rng.exponential(1e-4, len(true_s)) + 0.01 * (rng.random(len(true_s)) < 0.01)
    arrival_s = (batches * burst_s if burst_s else true_s) + late_s[batch]
    return true_s, np.maximum.accumulate(arrival_s)


def errors_s(time_s, true_s):
    return np.abs(time_s - true_s - np.median(time_s - true_s))


def estimated(arrival_s, rate_hz=240, corrupt=None):
    return estimate_times(
        arrival_s, np.zeros(len(arrival_s), bool) if corrupt is None else corrupt, rate_hz
    )


@given(seeds, st.sampled_from([60, 120, 240]), st.floats(-1e-3, 1e-3), st.sampled_from([0, 0.016]))
def test_times_are_recovered_through_bursts_and_drift(seed, rate_hz, drift, burst_s):
    true_s, arrival_s = link(seed, 20, rate_hz, drift, burst_s)
    time_s, lost = estimated(arrival_s, rate_hz)
    assert errors_s(time_s, true_s).max() < 5e-4
    assert not lost.any()


@given(seeds, st.sampled_from([2, 3, 5]))
def test_a_short_recording_too(seed, seconds):
    true_s, arrival_s = link(seed, seconds)
    assert errors_s(estimated(arrival_s)[0], true_s).max() < 5e-4


@given(seeds)
def test_a_hold_loses_nothing_and_a_loss_is_counted(seed):
    true_s, arrival_s = link(seed)
    arrival_s[1000:1120] = arrival_s[1120]
    received = np.r_[:3000, 3120 : len(true_s)]
    time_s, lost = estimated(arrival_s[received])
    assert np.flatnonzero(lost).tolist() == [3000] and lost[3000] == 120
    assert errors_s(time_s, true_s[received]).max() < 5e-4
    assert np.median(np.diff(time_s)) == pytest.approx(1 / 240, rel=1e-3)


@given(seeds, st.sampled_from([0, 0.016]), st.integers(1, 12))
def test_brief_losses_shift_no_later_time(seed, burst_s, length):
    true_s, arrival_s = link(seed, burst_s=burst_s)
    starts = 300 + 900 * np.arange(5) + np.random.default_rng(seed).integers(0, 500, 5)
    received = np.setdiff1d(np.arange(len(true_s)), starts[:, None] + np.arange(length))
    time_s, lost = estimated(arrival_s[received])
    assert lost.sum() == 5 * length
    # Within a burst, nothing tells which of its samples is the missing one.
    assert np.quantile(errors_s(time_s, true_s[received]), 0.99) < 5e-4


@given(seeds)
def test_a_loss_beside_a_damaged_packet_is_placed_exactly(seed):
    true_s, arrival_s = link(seed)
    gone = 200 * np.arange(1, 23) + np.random.default_rng(seed).integers(0, 100, 22)
    received = np.setdiff1d(np.arange(len(true_s)), gone)
    time_s, _ = estimated(arrival_s[received], corrupt=np.isin(received, gone - 1))
    assert errors_s(time_s, true_s[received]).max() < 5e-4


def test_an_hour_with_a_wandering_crystal():
    true_s = np.cumsum((1 + 5e-5 + 1e-5 * np.sin(np.arange(864_000) / 60_000)) / 240)
    time_s, lost = estimated(np.ceil(true_s / 0.016) * 0.016)
    assert errors_s(time_s, true_s).max() < 2e-4 and not lost.any()


@given(st.lists(st.floats(0, 3), max_size=60))
def test_any_arrivals_give_rising_times(gaps_s):
    time_s, lost = estimated(np.cumsum(gaps_s))
    assert (np.diff(time_s) > 0).all() and (lost >= 0).all()


def test_a_damaged_packet_after_an_outage_is_not_dated_before_it():
    arrival_s = np.array([0, 1, 9, 9, 14, 19]) / 60
    time_s, _ = estimated(arrival_s, 60, np.isin(np.arange(len(arrival_s)), [2]))
    assert (np.diff(time_s) > 0).all()
