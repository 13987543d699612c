import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazerig.hardware.refresh import RetraceCounter
from gazerig.sessions.flips import settle_flips

PERIOD_S = 1 / 60.27


def display(seed, flips):
    """A loop that is now and then held up while drawing, within the swap, or on waking."""
    rng, now_s, rows = np.random.default_rng(seed), 1000.0, []
    holds_s = rng.uniform(0, 0.05, (flips, 3)) * (rng.random((flips, 3)) < 0.003)
    for drawing_s, swapping_s, waking_s in holds_s:
        submitted_s = now_s + 0.003 + drawing_s
        retrace = int((submitted_s + 3e-4 + swapping_s) / PERIOD_S) + 1
        now_s = retrace * PERIOD_S + 1e-4 + rng.exponential(1e-4) + waking_s
        rows.append((submitted_s, now_s, retrace))
    return np.array(rows).T


@given(st.integers(0, 10_000))
def test_a_flip_is_on_its_true_retrace_or_marked_uncertain(seed):
    submitted_s, measured_s, true_retrace = display(seed, 3000)
    counter = RetraceCounter(60.272, true_retrace[0] * PERIOD_S + 2e-4)
    live = np.array([counter.count(time_s) for time_s in measured_s])
    settled = settle_flips(submitted_s, measured_s, live, 60.272, locked=True)
    sure = ~settled.uncertain
    assert (settled.retrace == true_retrace - true_retrace[0])[sure].all()
    assert sure.mean() > 0.985
    assert np.std((settled.time_s - true_retrace * PERIOD_S)[sure]) < 5e-6


def test_a_late_wake_up_is_not_a_miss_when_the_next_flip_settles_it():
    true_s = np.arange(100) * PERIOD_S
    measured_s, live = true_s.copy(), np.arange(100)
    measured_s[50], live[50] = true_s[50] + 0.9 * PERIOD_S, 51
    submitted_s = np.append(-0.01, measured_s[:-1] + 5e-4)
    settled = settle_flips(submitted_s, measured_s, live, 60.27, locked=True)
    assert not settled.missed.any() and not settled.uncertain.any()
    assert np.allclose(settled.time_s, true_s, rtol=0, atol=5e-6)


def test_an_unlocked_display_gets_no_fitted_clock():
    measured_s = np.arange(50) / 60 + np.random.default_rng(0).uniform(0, 0.002, 50)
    settled = settle_flips(measured_s - 0.01, measured_s, np.arange(50), 60, locked=False)
    assert np.array_equal(settled.time_s, measured_s)
