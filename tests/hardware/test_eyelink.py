"""Sessions on the fake EyeLink. No test gives the real pylink an address."""

import os
import re
import signal
import time

import numpy as np
import pytest
from labs import gaze_error_deg, needs_posix, once, texts, together

from gazerig.core.errors import GazerigError
from gazerig.core.settings import read_settings
from gazerig.hardware.settings import RigSettings
from gazerig.hardware.simulated import eyelink as fake
from gazerig.runtime.fetch import fetch
from gazerig.runtime.verify import verify
from gazerig.sessions.tracker_clock import clock_map

BRIEF = "yield from play(trial.stimulus, 0.3, marker=5)"


def eyelink(faults=None, **tracker):
    usual = {"kind": "eyelink", "format": None, "channels": None, "rate_hz": 250}
    return {"tracker": usual | {"calibration_type": "H3"} | tracker, "faults": faults or {}}


def edf_messages(session):
    """Each message, at the time on our clock that its offset points to."""
    (path,) = session.path.glob("*.EDF")
    found = re.findall(r"^MSG (\S+) (?:(\d+) )?(.*)", path.read_text("ascii"), re.MULTILINE)
    knots = session.table("clock_map")
    return [
        (np.interp((float(ms) - int(ago or 0)) / 1000, knots.tracker_s, knots.time_s), text)
        for ms, ago, text in found
    ]


@pytest.mark.parametrize(("paradigm", "rate_hz"), [("itti2005", 1000), ("parkhurst2002", 2000)])
def test_both_studies_run_binocular_with_no_sample_lost_and_replay(lab, paradigm, rate_hz):
    lab.clips(2, frames=15)
    when = "after_fit" if paradigm == "itti2005" else "after_trials"
    procedure = {"validation": {"points": 1, "when": when}}
    rig = eyelink(rate_hz=rate_hz, eyes="both")
    session = lab.run(protocol={"paradigm": paradigm}, procedure=procedure, rig=rig)
    assert session.trials.outcome.tolist() == ["completed"] * 2
    samples, truth = session.samples, session.table("true_gaze")
    for _, rows in samples.groupby("eye", observed=True):
        assert rows.time_s.to_numpy() == pytest.approx(truth.time_s.to_numpy(), abs=0.00051)
    assert set(samples.eye) == {"left", "right"}
    assert np.median(gaze_error_deg(session)) < 0.2
    assert "link" not in set(session.messages.kind)
    (calibration,) = session.calibrations.itertuples()
    assert calibration.outcome == "accepted" and calibration.accuracy_deg < 0.6
    assert "avg." in calibration.tracker_validation
    roles = session.calibration_points.role.value_counts().to_dict()
    assert roles == {"tracker calibration": 3, "tracker validation": 3, "validation": 1}
    assert {"camera", "target"} <= set(session.table("scenes").label)
    assert "fixation" in set(session.events.kind)
    assert verify(session).differences == []


def test_data_viewer_messages_carry_the_flips_times(lab):
    lab.clips(1, frames=6)
    lab.images(1)
    paradigm = f'{BRIEF}\ntrial.record(answer="50%\\nTRIAL_RESULT 9")'
    session = lab.run(paradigm, {"order": {"shuffled": False}}, rig=eyelink())
    times_s, messages = zip(*edf_messages(session), strict=True)
    assert [m for m in messages if m.startswith("TRIAL")] == [
        *("TRIALID 1", "TRIAL_RESULT 0", "TRIALID 2", "TRIAL_RESULT 0")
    ]
    assert messages[0] == "DISPLAY_COORDS 0 0 639 479"
    assert "!V IMGLOAD CENTER ../../stimuli/image001.png 320 240 64 48" in messages
    assert "!V TRIAL_VAR answer 50__TRIAL_RESULT 9" in messages
    frames = [n for n, text in enumerate(messages) if "VFRAME" in text]
    assert messages[frames[-1]] == "!V VFRAME 6 288 216 ../../stimuli/clip001.mp4"
    shown = session.frames.query("trial == 1 and stimulus_frame >= 0")
    onsets_s = shown.groupby("stimulus_frame").time_s.first().to_numpy()
    assert np.array(times_s)[frames] == pytest.approx(onsets_s, abs=0.001)


@pytest.mark.parametrize(
    ("settings", "eyes"),
    [({"eyes": "left"}, {"left"}), ({"eyes": "both", "followed_eye": "left"}, {"left", "right"})],
)
def test_the_live_loop_follows_one_eye(lab, settings, eyes):
    paradigm = """
        yield from show(CROSS, 0.2)
        trial.record(eyes=str(set(trial.tick.samples["eye"].tolist())))
    """
    session = lab.run(paradigm, rig=eyelink(**settings))
    assert set(session.samples.eye) == eyes
    assert session.trials.eyes[0] == "{1}"


def test_lost_data_are_rows_and_the_drift_is_then_checked(lab):
    paradigm, protocol = "yield from show(CROSS, 2)", {"order": {"repeats": 2}}
    clean = lab.run(paradigm, protocol, rig=eyelink())
    at_s = clean.trials.start_s[0] - clean.frames.time_s[0] + 0.5
    faults = {"link_losses": [{"at_s": at_s, "duration_s": 0.5}]}
    session = lab.run(paradigm, protocol, rig=eyelink(faults))
    assert (session.samples.missing == "link lost").sum() == pytest.approx(125, abs=1)
    assert "lost data" in texts(session, "tracker")
    assert session.trials.link_lost.tolist() == [True, False]
    (drift,) = session.table("drift_checks").itertuples()
    assert drift.offset_deg < 0.6 and not drift.problem
    assert verify(session, lab.folder / "own.py").differences == []


def test_a_head_movement_in_a_pause_fails_the_drift_check(lab):
    waits = once(lambda shown: shown.scene.label == "wait", "resume")
    script = together(once(lambda shown: shown.trial == 1, "pause"), waits)
    faults = {"head_movements": [{"at_s": 6.0, "x_deg": 3.0}]}
    paradigm, protocol = "yield from show(CROSS, 2)", {"order": {"repeats": 2}}
    session = lab.run(paradigm, protocol, rig=eyelink(faults), script=script)
    assert "deg from the target" in session.table("drift_checks").problem[0]
    assert session.trials.calibration.tolist() == [1, 2]


def test_a_drift_check_shows_no_menu(lab):
    waits = once(lambda shown: shown.scene.label == "wait", "resume")
    script = together(once(lambda shown: shown.trial == 1, "pause"), waits)
    session = lab.run("yield CROSS", {"order": {"repeats": 2}}, rig=eyelink(), script=script)
    reports = " ".join(texts(session, "tracker"))
    assert "menu" in reports and "DRIFTCORRECT" in reports
    assert "menu" not in reports.partition("done")[2]


def test_escape_leaves_set_up_and_not_the_run(lab):
    script = once(lambda shown: shown.scene.label == "target", "stop with Escape")
    session = lab.run("yield from show(CROSS, 0.1)", rig=eyelink(), script=script)
    assert session.calibrations.outcome.tolist() == ["redone", "accepted"]
    assert session.calibrations.passed.tolist() == [False, True]
    assert verify(session, lab.folder / "own.py").differences == []


def test_a_stop_during_set_up_still_fetches_the_file(lab):
    script = once(lambda shown: shown.scene.label == "target", "stop")
    session = lab.run("yield from show(CROSS, 0.1)", rig=eyelink(), script=script)
    assert session.info.outcome == "stopped"
    assert session.table("tracker_files").problem.tolist() == [""]


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ("stop with Escape", "Escape"),
        ("exception", "ZeroDivisionError"),
        pytest.param(signal.SIGINT, "Ctrl-C", marks=needs_posix),
        pytest.param(signal.SIGTERM, "SIGTERM", marks=needs_posix),
    ],
)
def test_every_exit_stops_recording_and_fetches_the_file(lab, how, reason):
    def is_due(shown):
        if shown.trial == 3 and isinstance(how, signal.Signals):
            os.kill(os.getpid(), how)
        return shown.trial == 3

    fault = "1 / (3 - trial.number)" if how == "exception" else ""
    paradigm = f"yield from show(CROSS, 0.1)\n{fault}\nyield from show(CROSS, 0.1)"
    script = once(is_due, *[how] * (reason == "Escape"))
    session = lab.run(paradigm, {"order": {"repeats": 4}}, rig=eyelink(), script=script)
    assert reason in session.info.reason
    assert session.trials.outcome.tolist() == ["completed", "completed", "interrupted"]
    (path,) = session.path.glob("*.EDF")
    ended, result, last = path.read_text("ascii").splitlines()[-3:]
    assert ended == "END" and result.endswith("TRIAL_RESULT -1") and "GAZERIG_END" in last
    assert session.table("tracker_files").problem.tolist() == [""]


def test_a_short_file_and_anothers_are_flagged_and_can_be_fetched_again(lab):
    paradigm = "yield from show(CROSS, 0.1)"
    first = lab.run(paradigm, rig=eyelink(), participant="participant01")
    rig = read_settings(RigSettings, lab.folder / "rig.toml")
    faulty = eyelink({"bad_fetches": ["short", "other"]})
    second = lab.run(paradigm, rig=faulty, participant="participant02")
    names = [session.table("tracker_files")["name"][0] for session in (first, second)]
    assert names[0] != names[1] and all(re.fullmatch(r"[A-Z]{8}\.EDF", name) for name in names)
    short, other = texts(second, "edf")
    assert "cut short" in short and "another session" in other
    assert "gazerig fetch" in second.info.warnings[0]
    copies = sorted(path.name for path in second.path.glob("*.EDF"))
    assert copies == [f"rejected-{n}-{names[1]}" for n in (1, 2)]
    assert fetch(second, rig) == {names[1]: ""}
    on_the_tracker = second.path / fake.DISK / names[1]
    assert (second.path / names[1]).read_bytes() == on_the_tracker.read_bytes()


def test_the_library_is_given_an_ascii_path_whatever_the_folder(lab, monkeypatch):
    receive, paths = fake.FakeTracker.receiveDataFile, []
    monkeypatch.setattr(
        fake.FakeTracker, "receiveDataFile", lambda t, *to: paths.append(to[1]) or receive(t, *to)
    )
    session = lab.run("yield CROSS", rig=eyelink(), participant="zoë")
    assert not str(session.path).isascii() and paths[0].isascii()
    assert texts(session, "edf")[0].endswith("fetched and checked")


def test_a_resumed_session_has_two_files_and_replays(lab):
    lab.clips(2, frames=3)
    lab.run(rig=eyelink(), script=once(lambda shown: shown.trial == 2, "stop"))
    session = lab.run(rig=eyelink(), resume=True)
    assert session.info.outcome == "completed" and len(list(session.path.glob("*.EDF"))) == 2
    assert session.samples.time_s.is_monotonic_increasing
    assert verify(session).differences == []


def test_a_tracker_that_fails_ends_the_run_with_its_words(lab, monkeypatch):
    start = fake.FakeTracker.startRecording
    monkeypatch.setattr(fake.FakeTracker, "startRecording", lambda t, *to: to[0] or start(t, *to))
    session = lab.run("yield from show(CROSS, 0.1)", rig=eyelink())
    assert session.info.outcome == "failed" and "did not start" in session.info.reason
    assert list(session.path.glob("*.EDF"))


def test_a_data_file_that_does_not_open_ends_the_run(lab, monkeypatch):
    monkeypatch.setattr(fake.FakeTracker, "openDataFile", lambda tracker, name: -1)
    session = lab.run("yield from show(CROSS, 0.1)", rig=eyelink())
    assert session.info.outcome == "failed" and "did not open" in session.info.reason


def test_a_command_that_the_tracker_refuses_is_named_before_the_run(lab, monkeypatch):
    send = fake.FakeTracker.sendCommand
    monkeypatch.setattr(
        fake.FakeTracker, "sendCommand", lambda t, text: send(t, text) - text.startswith("pupl")
    )
    with pytest.raises(GazerigError, match="pupl_size = YES"):
        lab.run("yield CROSS", rig=eyelink(commands=["pupl_size = YES"]))


def test_the_abort_menu_may_poll_for_keys_inside_the_recording_check(lab, monkeypatch):
    is_recording, menus = fake.FakeTracker.isRecording, []

    def with_one_menu(tracker):
        assert "open" not in menus
        if menus or not tracker._file:
            return is_recording(tracker)
        menus.append("open")
        tracker.display.get_input_key()
        menus[0] = "closed"
        return 3

    monkeypatch.setattr(fake.FakeTracker, "isRecording", with_one_menu)
    session = lab.run("yield from show(CROSS, 0.1)", rig=eyelink())
    assert session.info.outcome == "stopped" and "EyeLink's PC" in session.info.reason


def test_a_rate_that_the_model_lacks_is_refused_before_the_run(lab, monkeypatch):
    send = fake.FakeTracker.sendCommand
    monkeypatch.setattr(
        fake.FakeTracker, "sendCommand", lambda t, text: send(t, text.replace("2000", "1000"))
    )
    with pytest.raises(GazerigError, match=r"sends 1000 samples/s .* says 2000"):
        lab.run("yield CROSS", rig=eyelink(rate_hz=2000))


def test_a_clock_1000_s_ahead_and_50_ppm_fast_is_mapped_within_1_ms_for_30_minutes():
    rng = np.random.default_rng(0)
    true_s = np.arange(1800.0)
    true_s = true_s[true_s % 400 < 250]  # nothing is read during breaks
    within_s = np.where(rng.random(len(true_s)) < 0.1, 0.02, 2e-4)
    host_s = true_s + within_s * rng.uniform(-0.5, 0.5, len(true_s))
    knots = clock_map(1000 + true_s * (1 + 50e-6), host_s, within_s)
    probes_s = np.arange(0, 1800, 0.37)
    assert np.interp(1000 + probes_s * (1 + 50e-6), *knots) == pytest.approx(probes_s, abs=1e-4)


def test_both_clocks_and_their_mapping_are_stored_whatever_the_wall_clock_does(lab, monkeypatch):
    def step_back(shown):
        now_s = time.time()
        return shown.trial == 1 and not monkeypatch.setattr(time, "time", lambda: now_s - 3600)

    session = lab.run("yield from show(CROSS, 25)", rig=eyelink(), script=once(step_back))
    samples, readings, knots = map(session.table, ("samples", "clock_readings", "clock_map"))
    assert np.polyfit(readings.host_s, readings.tracker_s, 1)[0] - 1 == pytest.approx(50e-6)
    assert (samples.tracker_s - samples.time_s).min() > 990
    assert np.interp(samples.tracker_s, knots.tracker_s, knots.time_s) == pytest.approx(
        session.table("true_gaze").time_s.to_numpy(), abs=1e-4
    )
