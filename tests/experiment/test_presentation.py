"""What is on the screen, and for how long, on a mock rig."""

import pytest
from labs import held, numbered_clip, once, together

from gazerig.core.errors import GazerigError
from gazerig.runtime.verify import verify

PLAY = "yield from play(trial.stimulus)"
AT_60 = {"display": {"refresh_hz": 60}}


def stall_at(session, frame, second_flip):
    """The time, from the first flip, at which to hold up one of a frame's two flips."""
    time_s = session.frames.query("stimulus_frame == @frame")["time_s"].iloc[int(second_flip)]
    return time_s - session.frames["time_s"].iloc[0] - 0.005


def test_ittis_trial(lab):
    lab.clips(frames=30)
    session = lab.run()
    scenes = session.table("scenes").query("trial == 1")
    key_s = session.messages.query("trial == 1 and kind == 'key'")["time_s"].item()
    blinking = scenes[scenes["asked_s"] == 1.206]
    assert 0 < blinking["onset_s"].min() - key_s < 2 / 60.27
    assert (blinking["items"] == "[]").sum() == 5
    assert (session.trials["onset_s"][0] - blinking["onset_s"].min()) * 60.27 == pytest.approx(73)
    assert held(session, 1) == dict.fromkeys(range(30), 2)


def test_every_clip_ends_whole(lab):
    lab.clips(count=12, frames=30)
    numbered_clip(lab.stimuli / "single.mp4", 1)
    numbered_clip(lab.stimuli / "old.avi", 30, codec="mpeg4")
    session = lab.run(PLAY)
    for trial in session.trials.itertuples():
        count = 1 if trial.stimulus == "single.mp4" else 30
        assert held(session, trial.trial) == dict.fromkeys(range(count), 2)
    assert len(session.trials) == 14


def test_cut_files_are_named_before_the_session_starts(lab):
    lab.clips(count=3)
    for name in ("clip001.mp4", "clip003.mp4"):
        (lab.stimuli / name).write_bytes((lab.stimuli / name).read_bytes()[:-700])
    with pytest.raises(GazerigError, match=r"(?s)clip001\.mp4 is cut short.*clip003\.mp4"):
        lab.run(PLAY)
    assert not lab.out.exists()


@pytest.mark.parametrize(("second_flip", "prolonged"), [(False, {9: 4}), (True, {10: 4})])
def test_a_stall_is_logged_once_and_skips_no_frame(lab, second_flip, prolonged):
    lab.clips(frames=30)
    paradigm = f"yield from show(BLANK, 10)\n{PLAY}"
    stall = {"at_s": stall_at(lab.run(paradigm), 10, second_flip), "duration_s": 0.04}
    session = lab.run(paradigm, rig={"faults": {"stalls": [stall]}})
    late = session.frames.query("missed > 0")
    assert late[["stimulus_frame", "missed", "uncertain"]].to_numpy().tolist() == [[10, 2, False]]
    assert held(session, 1) == dict.fromkeys(range(30), 2) | prolonged
    assert verify(session, lab.folder / "own.py").differences == []


@pytest.mark.parametrize("real_hz", [30, 144, 500])
def test_a_display_at_another_rate_is_refused_with_both_rates(lab, real_hz):
    with pytest.raises(GazerigError, match=rf"runs at {real_hz}\.00 Hz, and the rig says 60 Hz"):
        lab.run("yield CROSS", rig=AT_60 | {"faults": {"refresh_hz": real_hz}})


def test_a_rate_within_a_percent_passes_and_is_stored(lab):
    session = lab.run("yield CROSS", rig=AT_60 | {"faults": {"refresh_hz": 60.27}})
    assert session.info.refresh_hz == pytest.approx(60.27)


def test_25_fps_at_60_hz_goes_to_the_nearest_retrace(lab):
    lab.clips(frames=25, fps=25)
    session = lab.run(PLAY, rig=AT_60)
    assert list(held(session, 1).values()) == [2, 3, 2, 3, 2] * 5
    assert session.trials["cadence"][0] == "nearest retrace (2 to 3 a frame)"


def test_a_clip_faster_than_the_display_keeps_its_speed_and_its_maps(lab):
    lab.clips(frames=24, fps=120)
    session = lab.run(PLAY, {"saliency": {}}, rig=AT_60)
    assert session.trials["shown_s"][0] == pytest.approx(0.2, abs=0.02)
    assert "never shown" in session.trials["cadence"][0]
    assert session.online_maps(1).stimulus_frame.tolist() == list(held(session, 1))


def test_images_last_their_retraces_from_their_first_flip(lab):
    lab.images(25)
    slow_load = {"faults": {"stalls": [{"at_s": 20.1, "duration_s": 1.0}]}}
    paradigm = "yield from show(BLANK, 0.3)\nyield from play(trial.stimulus, 5)"
    session = lab.run(paradigm, rig=AT_60 | slow_load)
    assert session.frames["missed"].sum() == 60
    assert [held(session, trial) for trial in range(1, 26)] == [{0: 300}] * 25
    first_flips = session.frames.query("stimulus_frame == 0").groupby("trial")["time_s"].min()
    assert session.trials["onset_s"].tolist() == first_flips.tolist()


def test_each_screen_needs_a_press_made_after_it_appeared(lab):
    def press(label, earlier_s, times=1):
        def script(shown):
            is_due = shown.is_new and shown.scene.label == label
            return [("key", "space", shown.flip.measured_s - earlier_s)] * times * is_due

        return script

    paradigm = """
        for label in ("first", "second"):
            response = yield from wait_for_key(Scene(label=label), timeout_s=0.2)
            trial.record(**{label: response is not None})
    """
    script = together(press("first", -0.001, times=3), press("second", 0.001))
    trials = lab.run(paradigm, script=script).trials
    assert (trials["first"][0], trials["second"][0]) == (True, False)


def test_reaction_times_count_from_the_first_flip(lab):
    paradigm = """
        response = yield from wait_for_key(Scene(Text("?"), label="ask"), ["left", "right"])
        trial.record(key=response.key, reaction_s=response.reaction_s)
    """
    session = lab.run(paradigm)
    key = session.messages.query("kind == 'key'").iloc[-1]
    onset_s = session.table("scenes").query("label == 'ask'")["onset_s"].item()
    assert session.trials["key"][0] == key["text"]
    assert session.trials["reaction_s"][0] == pytest.approx(key["time_s"] - onset_s)


def test_skip_and_repeat(lab):
    lab.clips(count=2, frames=20)
    script = together(
        once(lambda shown: shown.trial == 1 and shown.scene.frame == 5, "repeat"),
        once(lambda shown: shown.trial == 2, "skip 1"),  # it came too late
        once(lambda shown: shown.trial == 3, "skip 3", "note =1+1 <b>dozed</b>"),
    )
    session = lab.run(PLAY, script=script)
    trials = session.trials
    assert trials["outcome"].tolist() == ["repeated", "completed", "skipped"]
    assert trials["viewing"].tolist() == [1, 2, 1]
    assert session.messages.query("kind == 'note'")["text"].item() == "=1+1 <b>dozed</b>"
