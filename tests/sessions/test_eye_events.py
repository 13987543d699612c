"""Events and quality of simulated sessions."""

import numpy as np
import pytest
from gaze.traces import ONSETS_S, between, five_saccades

import gazerig
from gazerig.core.samples import Eye, Missing
from gazerig.core.screen import Screen
from gazerig.gaze.quality import TraceLimits
from gazerig.sessions import layout, quality
from gazerig.sessions.eye_events import eye_events, one_eye
from gazerig.sessions.store import write_session

SCREEN = Screen(width_px=640, height_px=480, px_per_deg=20)
TRIAL_S = 2.7


def samples(trial, rate_hz=240, noise_deg=0.05, eye=Eye.LEFT, lose=(0, 0), why=Missing.BLINK):
    time_s, x_deg, y_deg = five_saccades(rate_hz, noise_deg, seed=trial)
    lost = between(time_s, *lose)
    return {
        "time_s": time_s + TRIAL_S * (trial - 1),
        "x_px": np.where(lost, np.nan, 320 + 20 * x_deg),
        "y_px": np.where(lost, np.nan, 240 + 20 * y_deg),
        "missing": lost * why,
        "eye": np.full(len(lost), eye),
        "trial": np.full(len(lost), trial),
    }


def trials(count, **columns):
    start_s = TRIAL_S * np.arange(count)
    return {"trial": np.arange(count) + 1, "start_s": start_s, "end_s": start_s + TRIAL_S} | columns


def stored(folder, *parts, screen=SCREEN, source="mock", **tables):
    info = layout.SessionInfo(participant="P1", source=source, simulated=True, screen=screen)
    with write_session(folder, info) as writer:
        if parts:
            joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            order = np.argsort(joined["time_s"], kind="stable")
            writer.append("samples", {name: values[order] for name, values in joined.items()})
        for name, table in tables.items():
            writer.append(name, table)
    return gazerig.load(folder)


@pytest.mark.parametrize("method", ["default", "itti2005", "parkhurst2002"])
@pytest.mark.parametrize("dtype", [int, float])
def test_five_saccades_a_trial_whatever_its_rate(tmp_path, method, dtype):
    rates_hz = (60, 240, 1000)
    parts = [samples(trial, rate, 0.02) for trial, rate in enumerate(rates_hz, 1)]
    parts = [part | {name: part[name].astype(dtype) for name in ("x_px", "y_px")} for part in parts]
    session = stored(tmp_path, *parts, samples(4, lose=(0, 9)), trials=trials(4))
    events = eye_events(session, method)
    assert set(layout.COLUMNS["events"]) <= set(events)
    for trial, rate_hz in enumerate(rates_hz, 1):
        saccades = events[(events.trial == trial) & (events.kind == "saccade")]
        onsets_s = saccades.onset_s.to_numpy() - TRIAL_S * (trial - 1)
        assert onsets_s == pytest.approx(ONSETS_S, abs=max(1 / rate_hz, 0.01))
        assert saccades.end_x_px.to_numpy() == pytest.approx([480, 320, 480, 320, 480], abs=12)
        assert saccades.amplitude_deg.to_numpy() == pytest.approx(8, abs=0.8)
    assert list(quality.trial_quality(session).reason) == ["", "", "", "no valid samples"]


def test_the_better_eye_is_analysed_unless_a_trial_lacks_it(tmp_path):
    session = stored(
        tmp_path,
        *(samples(1, lose=(1, 1.1)), samples(1, eye=Eye.RIGHT)),
        *(samples(2), samples(2, eye=Eye.RIGHT, lose=(0, 2))),
        samples(3, eye=Eye.RIGHT),
        samples(4),
        trials=trials(4),
    )
    assert session.events.groupby("trial").eye.nunique().tolist() == [2, 2, 1, 1]
    chosen = one_eye(session, session.events)
    assert list(chosen.drop_duplicates(["trial", "eye"]).eye) == ["left", "left", "right", "left"]
    assert list(quality.trial_quality(session).eye) == ["left", "left", "right", "left"]


@pytest.mark.parametrize(("source", "blinks"), [("mock", 0), ("table", 1)])
def test_lost_gaze_may_be_a_blink_only_where_the_source_cannot_tell(tmp_path, source, blinks):
    part = samples(1, lose=(1, 1.15), why=Missing.TRACK_LOST)
    session = stored(tmp_path, part, source=source, trials=trials(1))
    assert (session.events.kind == "blink").sum() == blinks
    assert quality.trial_quality(session).blinks.item() == blinks


FIXATIONS = {
    "trial": [1, 1, 1, 2],
    "kind": ["fixation"] * 4,
    "onset_s": [0, 0.3, 0.35, 2.7],
    "offset_s": [0.25, 0.32, 0.9, 3],
    "x_px": [100, 160, 160, 0],
    "y_px": [100, 180, 200, 0],
}


def test_a_fixation_table_is_used_as_given(tmp_path):
    session = stored(tmp_path, events=FIXATIONS, trials=trials(3))
    events = eye_events(session, "parkhurst2002")
    assert list(events.kind) == [
        "fixation",
        "saccade",
        "fixation",
        "saccade",
        "fixation",
        "fixation",
    ]
    saccades = events[events.kind == "saccade"]
    measured = saccades[["onset_s", "offset_s", "end_y_px", "amplitude_deg"]].to_numpy()
    assert measured == pytest.approx(np.array([[0.25, 0.3, 180, 5], [0.32, 0.35, 200, 1]]))
    assert list(quality.trial_quality(session).excluded) == [False, False, True]


def test_without_geometry_only_what_needs_degrees_is_refused(tmp_path):
    session = stored(tmp_path, samples(1, lose=(0, 0.27)), screen=Screen(), trials=trials(1))
    row = quality.session_quality(session).iloc[0]
    assert row.loss_received == pytest.approx(0.1, abs=0.002)
    assert np.isnan(row.rms_s2s_deg)
    with pytest.raises(gazerig.GazerigError, match="px-per-deg"):
        eye_events(session)


def test_an_empty_session_has_empty_tables(tmp_path):
    session = stored(tmp_path, screen=Screen())
    assert session.events.empty
    assert quality.trial_quality(session).empty
    assert quality.calibration_quality(session).empty
    assert quality.session_quality(session).trials.item() == 0


def test_each_exclusion_has_its_reason(tmp_path):
    session = stored(
        tmp_path,
        samples(1, lose=(1, 1.2)),
        samples(2, lose=(0, 1.35), why=Missing.TRACK_LOST),
        samples(3, lose=(1, 1.675)),
        samples(4, noise_deg=0.8),
        samples(5, lose=(1, 1.1), why=Missing.LINK_LOST),
        *(samples(6), samples(7)),
        trials=trials(
            8,
            outcome=["completed"] * 5 + ["interrupted", "completed", "completed"],
            calibration=[1] * 6 + [2, 1],
        ),
        calibrations={"calibration": [1, 2], "passed": [True, False]},
    )
    table = quality.trial_quality(session)
    assert list(table.excluded) == [False] + [True] * 7
    words = ["50.0% of gaze lost", "25.0% in blinks", "noise of 1.", "lost link", "interrupted"]
    for reason, word in zip(table.reason[1:], [*words, "calibration 2", "no valid"], strict=True):
        assert word in reason
    lenient = TraceLimits(max_loss=1, max_blink_share=1, max_rms_s2s_deg=5)
    assert not quality.trial_quality(session, lenient).excluded[:4].any()
    assert quality.session_quality(session).trials_excluded.item() == 7


def test_measures_cover_the_stimulus_and_count_samples_that_never_came(tmp_path):
    part = samples(1, lose=(0, 0.6))
    came = ~between(part["time_s"], 1, 1.2)
    part = {name: values[came] for name, values in part.items()}
    session = stored(tmp_path, part, trials=trials(1, onset_s=[0.5], offset_s=[2.5]))
    row = quality.trial_quality(session).iloc[0]
    assert row.rate_hz == pytest.approx(240)
    assert row.loss_received == pytest.approx(0.1 / 1.8)
    assert row.loss_expected == pytest.approx(0.3 / 2)
    assert row.rms_s2s_deg == pytest.approx(2 * 0.05, rel=0.1)
