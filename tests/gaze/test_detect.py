import subprocess
import sys

import numpy as np
import pytest
from gaze.traces import ONSETS_S, between, five_saccades, saccade
from hypothesis import given
from hypothesis import strategies as st

from gazerig.core.errors import GazerigError
from gazerig.core.samples import Missing
from gazerig.core.settings import Settings, validate_settings
from gazerig.gaze import Itti2005, Method, Parkhurst2002, detect

METHODS = ["default", "itti2005", "parkhurst2002"]


def only(events, kind):
    return events[events.kind == kind]


def assert_five_saccades(events, rate_hz):
    saccades = only(events, "saccade")
    assert saccades.onset_s.to_numpy() == pytest.approx(ONSETS_S, abs=max(1 / rate_hz, 0.01))
    assert saccades.end_x_deg.to_numpy() == pytest.approx([8, 0, 8, 0, 8], abs=0.6)
    assert saccades.amplitude_deg.to_numpy() == pytest.approx(8, abs=0.8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rate_hz", [60, 240, 1000, 2000])
@pytest.mark.parametrize("noise_deg", [0, 0.03])
@pytest.mark.parametrize("whole_pixels", [False, True])
def test_five_saccades_at_any_rate(method, rate_hz, noise_deg, whole_pixels):
    time_s, *gaze = five_saccades(rate_hz, noise_deg)
    if whole_pixels:
        gaze = np.round(np.multiply(gaze, 23)) / 23
    events = detect(time_s, *gaze, method)
    assert_five_saccades(events, rate_hz)
    assert len(only(events, "fixation")) == 6


@pytest.mark.parametrize("rate_hz", [60, 240, 1000, 2000])
@pytest.mark.parametrize("noise_deg", [0, 0.2])
def test_whole_degrees_in_integer_arrays(rate_hz, noise_deg):
    time_s, *gaze = five_saccades(rate_hz, noise_deg)
    saccades = only(detect(time_s, *np.round(gaze).astype(int)), "saccade")
    assert saccades.onset_s.to_numpy() == pytest.approx(ONSETS_S, abs=max(1 / rate_hz, 0.01))


@pytest.mark.parametrize("rate_hz", [60, 120, 240, 500, 1000, 2000])
@pytest.mark.parametrize("noise_deg", [0.1, 0.3])
def test_default_follows_the_noise(rate_hz, noise_deg):
    for seed in range(5):
        events = detect(*five_saccades(rate_hz, noise_deg, seed, jitter=0.3))
        onsets_s = only(events, "saccade").onset_s.to_numpy()
        assert onsets_s == pytest.approx(ONSETS_S, abs=0.01 + 1 / rate_hz)
        assert only(events, "pursuit").empty


@pytest.mark.parametrize("method", METHODS)
def test_timestamps_in_whole_milliseconds_at_2000_hz(method):
    time_s, *gaze = five_saccades(2000, 0.02)
    assert_five_saccades(detect(np.arange(len(time_s)) // 2 / 1000, *gaze, method), 2000)


def test_peak_speed():
    saccades = only(detect(*five_saccades(1000)), "saccade")
    assert saccades.peak_speed_deg_s.to_numpy() == pytest.approx(2 * 8 / 0.04, rel=0.05)


@pytest.mark.parametrize("rate_hz", [60, 240, 1000])
@pytest.mark.parametrize("speed_deg_s", [5, 15, 35])
def test_pursuit_with_a_catch_up_saccade(rate_hz, speed_deg_s):
    time_s = np.arange(3 * rate_hz) / rate_hz
    x_deg = speed_deg_s * (time_s.clip(1, 2) - 1) + 3 * saccade(time_s, 1.5, 0.03)
    noise = np.random.default_rng(0).normal(0, 0.03, (2, len(time_s)))
    events = detect(time_s, x_deg + noise[0], noise[1])
    events = events[events.kind != "oscillation"]
    assert list(events.kind) == ["fixation", "pursuit", "saccade", "pursuit", "fixation"]
    assert events.onset_s.to_numpy() == pytest.approx([0, 1, 1.5, 1.53, 2], abs=0.07)


def test_oscillation_is_not_a_second_saccade():
    time_s = np.arange(1000) / 1000
    since_s = (time_s - 0.535).clip(0)
    wobble_deg = 0.8 * np.exp(-since_s / 0.015) * np.sin(2 * np.pi * since_s / 0.025)
    events = detect(time_s, 8 * saccade(time_s, 0.5) + wobble_deg, 0 * time_s)
    assert list(events.kind) == ["fixation", "saccade", "oscillation", "fixation"]


@pytest.mark.parametrize("rate_hz", [60, 240, 1000])
def test_spikes_and_dropouts_do_not_break_a_fixation(rate_hz):
    time_s = np.arange(2 * rate_hz) / rate_hz
    x_deg, y_deg = np.random.default_rng(0).normal(0, 0.02, (2, len(time_s)))
    x_deg[rate_hz // 2 :][: max(1, rate_hz // 300)] += 5
    x_deg[rate_hz] = np.nan
    assert list(detect(time_s, x_deg, y_deg).kind) == ["fixation"]


def test_the_sweeps_of_the_lid_belong_to_the_blink():
    time_s = np.arange(1000) / 500
    y_deg = 10 * (saccade(time_s, 0.96, 0.08) - saccade(time_s, 1.06, 0.08))
    y_deg[between(time_s, 1, 1.1)] = np.nan
    events = detect(time_s, 0 * time_s, y_deg)
    assert list(events.kind) == ["fixation", "blink", "fixation"]
    assert events.onset_s.to_numpy() == pytest.approx([0, 0.96, 1.14], abs=0.01)


def test_itti_keeps_a_blinked_saccade_and_a_fixation_through_a_blink():
    time_s = np.arange(720) / 240
    x_deg = 10 * saccade(time_s, 1.05)
    x_deg[between(time_s, 1, 1.15) | between(time_s, 2, 2.15)] = np.nan
    events = detect(time_s, x_deg, 0 * time_s, "itti2005")
    assert list(only(events, "saccade").blinked) == [True]
    assert only(events, "saccade").amplitude_deg.item() == pytest.approx(10, abs=0.3)
    assert only(events, "blink").onset_s.to_numpy() == pytest.approx([1, 2])
    assert len(only(events, "fixation")) == 2


def test_itti_does_not_interpolate_lost_tracking():
    time_s = np.arange(480) / 240
    missing = between(time_s, 1, 1.15) * Missing.TRACK_LOST
    events = detect(time_s, 10 * saccade(time_s, 1.05), 0 * time_s, "itti2005", missing=missing)
    assert list(events.kind) == ["fixation", "fixation"]


@pytest.mark.parametrize(
    ("amplitude_deg", "duration_s", "settings", "count"),
    [
        (1.9, 0.02, {}, 0),
        (2.2, 0.02, {}, 1),
        (1.9, 0.02, {"min_amplitude_deg": 1}, 1),
        (9, 0.5, {}, 0),
        (11, 0.5, {}, 1),
        (11, 0.5, {"saccade_deg_s": 30}, 0),
    ],
)
def test_ittis_thresholds(amplitude_deg, duration_s, settings, count):
    time_s = np.arange(480) / 240
    x_deg = np.interp(time_s, [1, 1 + duration_s], [0, amplitude_deg])
    assert len(only(detect(time_s, x_deg, 0 * x_deg, Itti2005(**settings)), "saccade")) == count


@pytest.mark.parametrize(("still_steps", "fixations"), [(6, 2), (7, 3)])
def test_parkhursts_fixations_last_over_100_ms(still_steps, fixations):
    x_deg = np.repeat([0, 5, 10], [30, still_steps + 1, 30])
    events = detect(np.arange(len(x_deg)) / 60, x_deg, 0 * x_deg, "parkhurst2002")
    assert len(only(events, "fixation")) == fixations


@pytest.mark.parametrize(("step_deg", "count"), [(29 / 60, 0), (31 / 60, 1)])
def test_parkhursts_saccades_exceed_30_deg_s(step_deg, count):
    x_deg = np.repeat([0, step_deg], 30)
    events = detect(np.arange(60) / 60, x_deg, 0 * x_deg, "parkhurst2002")
    assert len(only(events, "saccade")) == count


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rate_hz", [60, 1000])
@pytest.mark.parametrize("as_rows", [True, False])
def test_no_event_spans_a_lost_link_or_a_gap(method, rate_hz, as_rows):
    time_s, x_deg, y_deg = five_saccades(rate_hz, 0.02)
    lost = between(time_s, 0.8, 0.95)
    if as_rows:
        events = detect(time_s, x_deg, y_deg, method, missing=lost * Missing.LINK_LOST)
    else:
        events = detect(time_s[~lost], x_deg[~lost], y_deg[~lost], method)
    assert ((events.offset_s < 0.8 + 1e-9) | (events.onset_s > 0.95 - 1e-9)).all()
    assert len(only(events, "saccade")) == 4


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_no_gaze_gives_no_events(method, count):
    nothing = np.full(count, np.nan)
    events = detect(np.arange(count) / 240, nothing, nothing, method)
    assert events.empty
    assert list(events) == list(detect(*five_saccades(60)))


@pytest.mark.parametrize("method", METHODS)
@given(
    rate_hz=st.sampled_from([30, 60, 240, 2000]),
    pieces=st.lists(
        st.tuples(
            st.integers(1, 60),
            st.floats(-30, 30) | st.sampled_from([np.nan, np.inf]),
            st.sampled_from([0, 0, 0, *Missing]),
            st.sampled_from([0, 0, 0.5]),
        ),
        min_size=1,
        max_size=12,
    ),
)
def test_any_trace_gives_ordered_events_with_positions(method, rate_hz, pieces):
    counts, x_deg, missing, pauses_s = zip(*pieces, strict=True)
    if sum(counts) < 20 * sum(map(bool, pauses_s[1:])) + 1:
        pauses_s = np.zeros(len(pieces))
    time_s = np.arange(sum(counts)) / rate_hz + np.repeat(np.cumsum(pauses_s), counts)
    x_deg, missing = np.repeat(x_deg, counts), np.repeat(missing, counts)
    given_deg = x_deg.copy()
    events = detect(time_s, x_deg, np.zeros_like(x_deg), method, missing=missing)
    np.testing.assert_array_equal(x_deg, given_deg)
    assert (events.offset_s > events.onset_s).all()
    moves = events[events.kind != "blink"]
    assert np.isfinite(moves.select_dtypes(float).to_numpy()).all()
    in_turn = moves if method == "itti2005" else events
    assert (in_turn.onset_s.to_numpy()[1:] >= in_turn.offset_s.to_numpy()[:-1]).all()
    for lost_s in time_s[missing == Missing.LINK_LOST]:
        assert not ((events.onset_s <= lost_s) & (lost_s < events.offset_s)).any()


@pytest.mark.parametrize(
    ("time_s", "method", "message"),
    [
        ([0, 0.01], "default", "one length"),
        ([0, 0.02, 0.01], "default", "sample 2"),
        ([0, np.nan, 0.01], "default", "sample 1"),
        ([0, 0.01, 0.02], "itti", 'Did you mean "itti2005"'),
    ],
)
def test_bad_input_is_named(time_s, method, message):
    with pytest.raises(GazerigError, match=message):
        detect(time_s, [0, 0, 0], [0, 0, 0], method)


def test_times_in_milliseconds_are_refused():
    time_s, *gaze = five_saccades(240)
    with pytest.raises(GazerigError, match="in seconds"):
        detect(1000 * time_s, *gaze)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("time_s", [[0], [0, 0], [0, 5], [0, 5, 10]])
def test_a_few_stray_samples_are_no_error(method, time_s):
    assert "saccade" not in set(detect(time_s, [1] * len(time_s), [1] * len(time_s), method).kind)


def test_a_method_as_a_setting():
    class Recipe(Settings):
        events: Method

    assert validate_settings(Recipe, {"events": "itti2005"}, "r.toml").events == Itti2005()
    table = {"events": {"name": "parkhurst2002", "saccade_deg_s": 40}}
    assert validate_settings(Recipe, table, "r.toml").events == Parkhurst2002(saccade_deg_s=40)


def test_the_live_detector_loads_nothing_heavy():
    code = "import sys, gazerig.gaze.online; sys.exit(bool({'numba', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
