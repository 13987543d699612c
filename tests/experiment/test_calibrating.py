"""Calibration and drift, against the simulated observer's true gaze."""

import numpy as np
import pytest
from labs import NINE_POINTS, gaze_error_deg, once, shipped, texts, together

from gazerig.runtime.verify import verify

LOOK_AROUND = "yield from show(BLANK, 4)"
TWICE = {"conditions": {"n": [1, 2]}}


def at_verdicts(*commands):
    """Gives the console's commands, one each time that the run waits for a verdict."""
    waiting, blanks = list(commands), [0]

    def script(shown):
        is_idle = shown.trial < 0 and not shown.scene.items and not shown.scene.label
        blanks[0] = blanks[0] + 1 if is_idle else 0
        if shown.scene.label == "wait":
            return ["resume"]
        if blanks[0] == 10:
            blanks[0] = 0
            return [waiting.pop(0) if waiting else "stop"]
        return []

    return script


@pytest.mark.parametrize("name", ["itti2005", "parkhurst2002"])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_true_gaze_is_recovered(lab, name, seed):
    procedure = shipped(f"calibration/{name}.toml")
    session = lab.run(LOOK_AROUND, None, procedure, {"observer": {"blinks_per_min": 12}}, seed=seed)
    assert gaze_error_deg(session).mean() < 0.3
    assert session.calibrations["accuracy_deg"].iloc[-1] < 0.4


def test_two_bad_points_are_named_and_redone_alone(lab):
    session = lab.run(LOOK_AROUND, None, NINE_POINTS, {"faults": {"missed_targets": [2, 5]}})
    first, second = (
        p.set_index("point") for _, p in session.calibration_points.groupby("calibration")
    )
    bad = first.index[first["problem"] == "outlier"]
    assert len(bad) == 2 and (first["error_deg"][bad] > 3).all()
    assert sorted(first.index[first["raw_x"] != second["raw_x"].reindex(first.index)]) == sorted(
        bad
    )
    assert all(f"Calibration 1, point {point}: outlier" in lab.said for point in bad)
    assert session.calibrations["outcome"].tolist() == ["redone", "accepted"]
    assert session.trials["calibration"].tolist() == [2]
    assert gaze_error_deg(session).mean() < 0.3


def test_two_points_that_stay_bad_are_survived(lab):
    faults = {"missed_targets": [2, 5, 9, 10, 11, 12]}
    errors_deg = []
    for seed in range(4):  # the error depends on which two are lost
        session = lab.run(LOOK_AROUND, None, NINE_POINTS, {"faults": faults}, seed=seed)
        assert session.calibration_points.query("calibration == 3")["used"].sum() == 7
        errors_deg.append(gaze_error_deg(session).mean())
    assert np.mean(errors_deg) < 0.3 and max(errors_deg) < 0.44


def test_an_unattended_failure_ends_the_run_with_its_reason(lab):
    session = lab.run(LOOK_AROUND, rig={"faults": {"missed_targets": list(range(1, 99))}})
    assert session.info.outcome == "failed" and "even the best 4 points" in session.info.reason
    assert session.calibrations["outcome"].tolist() == ["redone", "redone", "failed"]
    assert session.trials.empty
    assert verify(session, lab.folder / "own.py").differences == []


def test_an_override_needs_a_reason_which_is_stored(lab):
    session = lab.run(
        LOOK_AROUND,
        procedure={"limits": {"retries": 0}},
        rig={"faults": {"missed_targets": [1]}},
        script=at_verdicts("accept", "accept thick glasses"),
        has_console=True,
    )
    assert texts(session, "refused") == ["accept"]
    last = session.calibrations.iloc[-1]
    assert (last["outcome"], last["override"], last["passed"]) == (
        "overridden",
        "thick glasses",
        False,
    )


def test_the_operator_redoes_a_point_and_goes_back_to_an_earlier_fit(lab):
    script = at_verdicts("redo 3", "accept", "revert 2")
    session = lab.run("yield CROSS", TWICE, {"every_trials": 1}, script=script, has_console=True)
    assert session.calibrations["outcome"].tolist() == ["redone", "accepted", "rejected"]
    assert session.trials["calibration"].tolist() == [2, 2]
    assert verify(session, lab.folder / "own.py").differences == []


def test_cancelling_a_recalibration_keeps_the_old_fit(lab):
    seen = set()

    def is_recalibrating(shown):
        seen.add(shown.trial)
        return 1 in seen and shown.scene.label == "target"

    script = together(once(lambda s: s.trial == 1, "recalibrate"), once(is_recalibrating, "cancel"))
    session = lab.run(LOOK_AROUND, TWICE, script=script)
    assert session.calibrations["outcome"].tolist() == ["accepted", "cancelled"]
    assert session.trials["calibration"].tolist() == [1, 1]


def test_calibration_comes_every_five_trials_after_a_break(lab):
    session = lab.run("yield CROSS", {"conditions": {"n": list(range(11))}}, {"every_trials": 5})
    assert session.trials["calibration"].tolist() == [1] * 5 + [2] * 5 + [3]
    assert texts(session, "stage").count("break") == 2


REALIGN = "yield from show(CROSS, 1)\nyield from trial.realign()\nyield from show(BLANK, 2)"
STILL = {"observer": {"drift_deg_per_min": 0}}


def moved(x_deg):
    return STILL | {"faults": {"head_movements": [{"at_s": 4.3, "x_deg": x_deg}]}}


def test_a_small_drift_is_corrected(lab):
    session = lab.run(REALIGN, procedure={"drift": {"limit_deg": 1}}, rig=moved(0.6))
    check = session.table("drift_checks").iloc[0]
    assert check["problem"] == "" and check["offset_deg"] == pytest.approx(0.6, abs=0.35)
    errors_deg = gaze_error_deg(session)
    assert np.mean(errors_deg[-400:]) < np.mean(errors_deg[100:250]) - 0.2


def test_a_large_drift_times_out_and_is_never_applied(lab):
    session = lab.run(REALIGN, rig=moved(3))
    first = session.trials.iloc[0]
    assert first["outcome"] == "broken" and "deg from the cross; the limit is 1" in first["reason"]
    assert first["end_s"] - first["start_s"] == pytest.approx(6, abs=0.05)
    assert session.samples["drift_x_px"].abs().max() < 15
    assert session.trials[["outcome", "calibration"]].to_numpy().tolist()[1] == ["completed", 2]


def test_absent_gaze_times_out_with_another_reason(lab):
    session = lab.run(REALIGN, rig={"faults": {"link_losses": [{"at_s": 4.5, "duration_s": 7}]}})
    assert session.trials["reason"][0] == "there was no steady gaze"
    assert session.trials["calibration"].tolist() == [1, 2]


@pytest.mark.parametrize(("x_deg", "calibrations"), [(0, [1, 1]), (2, [1, 2])])
def test_a_shift_during_a_pause_is_caught_before_the_next_trial(lab, x_deg, calibrations):
    script = together(
        once(lambda shown: shown.trial == 1, "pause"),
        once(lambda shown: shown.scene.label == "wait", "resume"),
    )
    session = lab.run("yield from show(BLANK, 1)", TWICE, rig=moved(x_deg), script=script)
    assert session.trials["calibration"].tolist() == calibrations
