"""A lab's own paradigm."""

import json

import numpy as np
import pytest
from labs import texts

from gazerig.core.errors import GazerigError
from gazerig.runtime.verify import verify


def items(session, trial=1):
    """Each flip of a trial, with the items that it showed."""
    scenes, frames = session.table("scenes"), session.frames.query("trial == @trial")
    shown = scenes["items"].to_numpy()[scenes["tick"].searchsorted(frames.index, "right") - 1]
    return frames.assign(items=[json.loads(text) for text in shown])


@pytest.mark.parametrize(
    ("paradigm", "message"),
    [
        ("show(CROSS, 1)\nyield BLANK", "own.py, line 3: show(...) was called but never run"),
        ("yield BLANK\nshow(CROSS, 1)", "own.py, line 4: show(...) was called but never run"),
        ("if fixate():\n    yield BLANK", "fixate(...) was called but never run"),
        ("yield show(CROSS, 1)", "Write `yield from`"),
        ("yield Cross()", "Yield a Scene"),
        ("yield from show(Cross(), 1)", "line 3: A helper was given"),
        ("yield BLANK\n1 / 0", "own.py, line 4: ZeroDivisionError"),
        ("yield BLANK\nraise SystemExit(0)", "own.py, line 4: SystemExit"),
        ("yield Scene(Dot(color='gren'))", 'Did you mean "green"'),
        ("yield from wait_for_key(CROSS, ['F', 'spacebar'])", 'key. Did you mean "space"'),
        ("yield Scene(marker=138)", "up to 127"),
        ("yield Scene(Text(trial['word']))", 'no variable "word"'),
        ("yield BLANK\ntrial.record(path=[1])", "Give a number or text"),
        ("yield BLANK\ntrial.record(outcome=1)", "Use another name"),
        ("yield from play(trial.stimulus)", "needs a stimulus"),
    ],
)
def test_a_mistake_ends_the_run_cleanly_and_is_named(lab, paradigm, message):
    session = lab.run(paradigm, procedure={"targets": {"target_s": 0.8}})
    assert session.info.outcome == "failed"
    assert message in session.info.reason
    assert "completed" not in set(session.trials["outcome"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"paradigm": "return"}, "yield from"),
        ({"paradigm": "yield ("}, r"own\.py, line 3"),
        ({"protocol": {"paradigm": "itti205"}}, 'Did you mean "itti2005"'),
        ({"protocol": {"parameters": {"cross_blink": 1}}}, 'Did you mean "cross_blink_s"'),
        ({"protocol": {"parameters": {"cross_blink_s": -1}}}, "greater than 0"),
        ({"protocol": {"order": {"shufled": True}}}, 'order: "shufled" .* "shuffled"'),
        ({"rig": {"tracker": {"kind": "tobii"}}}, "kind must be one of 'iscan'"),
        ({"rig": {"screen": {"distance_cm": 0.8}}}, "in centimetres"),
        ({"rig": {"screen": {"width_cm": 399}}}, "times as wide"),
        ({"protocol": {"stimuli": {"source": "..\test"}}}, "forward slashes"),
        ({"rig": {"tracker": {"rate": 60}}}, 'Did you mean "rate_hz"'),
        ({"procedure": {"fit": {"spline_share": 2}}, "rig": {"x": 1}}, '(?s)"x" is not.*spline'),
    ],
)
def test_a_mistake_in_the_files_is_named_before_anything_runs(lab, changes, message):
    with pytest.raises(GazerigError, match=message):
        lab.run(**changes)
    assert not lab.out.exists()


def test_a_broken_trial_is_run_again_at_the_end_of_its_block(lab):
    paradigm = """
        yield CROSS
        if trial["n"] == 1 and trial["block"] == "a":
            raise BrokenTrial("looked away")
        trial.record(correct=True)
    """
    order = {"shuffled": False, "block_by": "block", "blocks": "listed", "max_attempts": 2}
    protocol = {"conditions": {"block": ["a", "b"], "n": [1, 2]}, "order": order}
    trials = lab.run(paradigm, protocol).trials
    assert [f"{t.listed_block}{t.n}" for t in trials.itertuples()] == [
        "a1",
        "a2",
        "a1",
        "b1",
        "b2",
    ]
    assert trials["reason"][0] == "looked away"
    assert trials["correct"].fillna(-1).tolist() == [-1, 1, -1, 1, 1]


def test_a_list_as_excel_saves_it_sets_durations_places_and_further_pictures(lab):
    lab.images(3)
    (lab.stimuli / "image003.png").rename(lab.stimuli / "图片.png")
    rows = ["image file;duration;ID;width_px;mask", "图片.png;0,5;007;128;image002.png"]
    rows += ["image001.png;1,0;008;;image002.png", *[";;;;"] * 60]
    (lab.stimuli / "list.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    (lab.folder / "masked.py").write_text(
        "from gazerig.experiment import *\n"
        "def run_trial(trial, duration_s: float = 9):\n"
        "    mask = trial.picture(trial['mask'], x_deg=5)\n"
        "    yield from trial.prepare(mask)\n"
        "    yield from play(trial.stimulus, duration_s)\n"
        "    yield from show(Scene(mask), 0.2)\n"
    )
    protocol = {"paradigm": "masked.py", "stimuli": {"source": "stimuli/list.csv"}}
    session = lab.run(protocol=protocol | {"order": {"shuffled": False}})
    trials = session.trials
    assert trials[["stimulus", "ID", "width_px"]].to_numpy().tolist() == [
        ["图片.png", "007", 128],
        ["image001.png", "008", 64],
    ]
    assert trials["shown_s"].tolist() == pytest.approx([0.5, 1.0], abs=0.01)
    assert items(session)["items"].iloc[-1][0]["media"] == "image002.png"


def test_every_mistake_in_a_list_is_named(lab):
    lab.images(2)
    protocol = {"paradigm": "parkhurst2002", "stimuli": {"source": "stimuli\\list.csv"}}
    rows = "image,duration,mask\nimage001.png,2000,image002.png\nimage002.png,2 s,{}"
    (lab.stimuli / "list.csv").write_text(rows.format("imag001.png"))
    with pytest.raises(GazerigError, match=r'"mask".*Did you mean "image001\.png"'):
        lab.run(protocol=protocol)
    (lab.stimuli / "list.csv").write_text(rows.format("image001.png"))
    with pytest.raises(GazerigError, match=r"(?s)image001\.png.*2000.*image002\.png.*2 s"):
        lab.run(protocol=protocol | {"order": {"shuffled": False}})


def test_a_picture_must_be_prepared(lab):
    lab.clips()
    session = lab.run("yield from play(trial.stimulus)\nyield from play(trial.stimulus)")
    assert "trial.prepare" in session.info.reason


def test_a_moving_window_uses_the_newest_sample_and_closes_without_one(lab):
    lab.clips(frames=240)
    rig = {"observer": {"blinks_per_min": 40}}
    rig["faults"] = {"link_losses": [{"at_s": 9, "duration_s": 0.25}]}
    paradigm = "yield from trial.moving_window(play(trial.stimulus), 6)"
    session = lab.run(paradigm, procedure={"targets": {"target_s": 1.4}}, rig=rig)
    frames, samples = items(session), session.samples
    is_open = frames["items"].map(lambda shown: shown[-1]["item"] == "Surround")
    assert (is_open == (frames["gaze_sample"] >= 0)).all()
    used = samples.iloc[frames["gaze_sample"][is_open]]
    assert [shown[-1]["at_px"] for shown in frames["items"][is_open]] == used[
        ["x_px", "y_px"]
    ].to_numpy().tolist()
    assert frames["gaze_age_s"].median() < 0.005
    assert frames["gaze_age_s"].max() < 0.04 + 1 / 60
    before = samples["missing"].to_numpy()[samples["time_s"].searchsorted(frames["time_s"] - 0.006)]
    assert {"blink", "link lost"} <= set(before[~is_open])
    assert verify(session, lab.folder / "own.py").differences == []


def test_a_scotoma_covers_the_newest_sample(lab):
    session = lab.run("yield from trial.scotoma(show(CROSS, 0.5), 4)")
    frames = items(session).query("gaze_sample >= 0")
    covers = [(shown[-1]["item"], shown[-1]["at_px"]) for shown in frames["items"]]
    gaze_px = session.samples.iloc[frames["gaze_sample"]][["x_px", "y_px"]].to_numpy().tolist()
    assert len(covers) == 30 and covers == [("Dot", point_px) for point_px in gaze_px]


def test_a_boundary_change_comes_on_the_retrace_after_the_crossing(lab):
    paradigm = """
        yield from fixate()
        before = Scene(Text("before"), label="before", look_at_px=(500, 240))
        after = Scene(Text("after"), label="after", look_at_px=(500, 240))
        changed_s = yield from boundary_change(before, after, Rect(400, 0, 240, 480), 1.0)
        trial.record(changed_s=changed_s)
    """
    session = lab.run(paradigm)
    scenes, truth = session.table("scenes").set_index("label"), session.table("true_gaze")
    onset_s = scenes["onset_s"]["before"]
    crossed_s = truth.query("time_s > @onset_s and x_px > 400")["time_s"].min()
    assert -0.005 < scenes["onset_s"]["after"] - crossed_s < 1 / 60 + 0.011
    assert session.trials["changed_s"][0] == pytest.approx(scenes["onset_s"]["after"] - onset_s)
    assert scenes["offset_s"]["after"] - onset_s == pytest.approx(1, abs=0.01)


def test_a_fixation_gate_times_out(lab):
    paradigm = """
        away = CROSS.but(look_at_px=(50, 50))
        trial.record(opened=(yield from fixate()))
        yield from show(away, 1)
        trial.record(opened_away=(yield from fixate(away, timeout_s=1)))
    """
    session = lab.run(paradigm)
    assert np.array_equal(session.trials[["opened", "opened_away"]], [[True, False]])
    assert texts(session, "warning") == []


def test_numpys_numbers_and_arrays_serve_as_plain_ones(lab):
    session = lab.run(
        """
        import numpy as np
        yield from show(Scene(Dot(np.array([10, 20])), marker=np.int64(3)), np.int64(1))
        yield Scene(Dot(np.array([30, 40])), marker=4.0)
        for n in (1, 2):
            yield Scene(PsychoPy("ElementArrayStim", {"oris": np.full(2, n)}))
        """,
        rig={"trigger": {"kind": "serial", "port": "unused", "until": "next"}},
    )
    assert session.info.outcome == "completed", session.info.reason
    assert session.table("triggers")["value"].tolist() == [3, 4]
    shown = [scene[0] for scene in items(session)["items"]]
    assert [item["at_px"] for item in shown[-4:-2]] == [[10, 20], [30, 40]]
    assert [item["arguments"]["oris"] for item in shown[-2:]] == [[1, 1], [2, 2]]


def test_a_picture_cannot_be_shown_while_it_is_being_prepared(lab):
    lab.images()
    session = lab.run("yield from trial.prepare(trial.stimulus, scene=Scene(trial.stimulus))")
    assert "is not ready to be shown" in session.info.reason


def test_trials_are_announced_whatever_their_variables_are_called(lab):
    lab.run("yield BLANK", protocol={"conditions": {"start": ["left"]}})
    assert lab.said[-1] == "Trial 1 of 1"
