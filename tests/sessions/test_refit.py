"""Refits of a simulated session with a linear tracker and one point slightly off."""

import numpy as np
import pytest
from typer.testing import CliRunner

import gazerig
from gazerig.calibration.fits import make_fit
from gazerig.calibration.procedure import Limits, Procedure
from gazerig.cli.app import app
from gazerig.core.samples import Missing
from gazerig.core.screen import Screen
from gazerig.sessions import layout, quality
from gazerig.sessions.refit import LeftOut, refit
from gazerig.sessions.store import write_session

SCREEN = Screen(width_px=640, height_px=480, px_per_deg=20)
PROCEDURE = Procedure(fit={"spline_share": 1.0})
GRID_PX = np.array(PROCEDURE.targets.grid_px(SCREEN))
FRESH_PX, SLIP_PX, HOLD = (300, 220), np.array([6, -4]), 100  # HOLD samples of 0.01 s on each
# The grid, a fresh point, the cross after the head has slipped, and a trial of two fixations.
TRUE_PX = np.array([*GRID_PX, FRESH_PX, SCREEN.centre_px, (330, 250), (100, 400)])
TRIAL = slice(11 * HOLD, None)


@pytest.fixture
def session(tmp_path):
    seen_px = TRUE_PX + np.outer(np.arange(13) >= 10, SLIP_PX)
    seen_px[4, 0] += 12  # on point 5
    raw = seen_px @ [[-0.25, 0.01], [0.02, 0.14]] + (350, 100)
    fit = make_fit(raw[:9], GRID_PX, PROCEDURE.fit)
    hold = np.arange(13).repeat(HOLD)
    drift_px = np.outer(hold >= 11, SCREEN.centre_px - fit(raw[10:11])[0])
    sampled = raw[hold]
    sampled[:HOLD:2, 0] += 0.5  # 2 px, or 0.1 deg
    missing = np.where(hold < 10, Missing.UNCALIBRATED, Missing.NO)
    missing[1150:1160] = Missing.BLINK
    gaze_px = np.where(missing[:, None], np.nan, fit(sampled) + drift_px)

    def pair(x_name, y_name, values):
        return {x_name: values[:, 0], y_name: values[:, 1]}

    info = layout.SessionInfo(
        participant="P1",
        source="mock",
        simulated=True,
        screen=SCREEN,
        stimulus_folder="pictures",
        settings={"procedure": PROCEDURE.model_dump(mode="json")},
    )
    (folder := tmp_path / "P1").mkdir()
    with write_session(folder, info) as writer:
        writer.append(
            "samples",
            {"time_s": np.arange(len(hold)) / HOLD, "missing": missing}
            | {"trial": np.where(hold >= 11, 1, -1), "calibration": np.where(hold >= 10, 1, -1)}
            | pair("raw_x", "raw_y", sampled)
            | pair("x_px", "y_px", gaze_px)
            | pair("drift_x_px", "drift_y_px", drift_px),
        )
        writer.append(
            "calibration_points",
            {"calibration": [1] * 10, "role": ["fit"] * 9 + ["validation"]}
            | {"point": [*range(1, 10), 1], "used": [True] * 9 + [False]}
            | {"start_s": np.arange(10.0), "end_s": np.arange(10.0) + 0.9}
            | pair("raw_x", "raw_y", raw[:10])
            | pair("target_x_px", "target_y_px", TRUE_PX[:10])
            | pair("x_px", "y_px", fit(raw[:10])),
        )
        writer.append("calibrations", {"calibration": [1], "method": ["affine_spline"]})
        writer.append("trials", {"trial": [1], "start_s": [11], "end_s": [13], "calibration": [1]})
        writer.file["saliency/1/maps"] = [1.0]
    return gazerig.load(folder)


def error_px(session):
    gaze_px = session.samples[["x_px", "y_px"]].to_numpy()
    return np.nanmax(np.abs(gaze_px - TRUE_PX.repeat(HOLD, axis=0))[TRIAL])


def test_the_same_settings_give_the_same_session(session):
    new = refit(session)
    np.testing.assert_allclose(new.samples.x_px, session.samples.x_px, atol=1e-6)
    assert new.samples.missing.equals(session.samples.missing)
    assert new.trials.equals(session.trials)
    assert (new.path / new.info.stimulus_folder).resolve() == session.path / "pictures"


def test_leaving_out_the_bad_point_recovers_the_truth_despite_a_realignment(session):
    before = (session.path / layout.FILE_NAME).read_bytes()
    new = refit(session, leave_out=[LeftOut(5)])
    assert error_px(session) > 5
    assert error_px(new) < 0.01
    assert new.calibrations.accuracy_deg.item() < 0.001
    point = new.calibration_points.iloc[4]
    assert (point.used, point.problem) == (False, "left out")
    assert point.error_deg == pytest.approx(12 / 20)
    assert (session.path / layout.FILE_NAME).read_bytes() == before


def test_another_share_or_method(session):
    assert error_px(refit(session, spline_share=0)) < 0.2
    polynomial = refit(session, method="polynomial")
    assert polynomial.calibrations.method.item() == "polynomial"
    assert polynomial.info.settings["procedure"]["fit"]["method"] == "polynomial"
    assert polynomial.path.name == "P1_refit-2"


def test_other_limits_screen_the_points_again(session):
    new = refit(session, procedure=Procedure(limits=Limits(max_residual_deg=0.3)))
    assert list(new.calibration_points.problem[3:6]) == ["", "outlier", ""]


def test_a_fit_that_now_misses_the_fresh_points_fails(session):
    strict = PROCEDURE.model_dump() | {"validation": {"max_error_deg": 0.1}}
    assert (
        "fresh points" in refit(session, procedure=Procedure(**strict)).calibrations.reason.item()
    )


@pytest.mark.parametrize("count", [4, 9])
def test_too_few_points_exclude_the_trials(session, count):
    new = refit(session, leave_out=[LeftOut(point + 1, 1) for point in range(count)])
    assert "calibration 1 failed" in quality.trial_quality(new).reason.item()
    assert (new.samples.missing[TRIAL] == "uncalibrated").any() == (count == 9)


def test_a_refit_is_never_counted_beside_its_original(session):
    first, second = refit(session), refit(session)
    assert [found.path for found in gazerig.load_all(session.path.parent)] == [session.path]
    assert [found.path for found in gazerig.load_all(first.path)] == [first.path]
    for both in ((session.path, first.path), (first.path, second.path)):
        with pytest.raises(gazerig.GazerigError, match="counted twice"):
            gazerig.load_all(*both)
    with pytest.raises(gazerig.GazerigError, match="itself a refit"):
        refit(first)


def test_an_import_cannot_be_refitted(tmp_path):
    with write_session(tmp_path, layout.SessionInfo(participant="P1", source="table")):
        pass
    with pytest.raises(gazerig.GazerigError, match="nothing to refit"):
        refit(gazerig.load(tmp_path))


def test_the_command(session):
    result = CliRunner().invoke(app, ["refit", str(session.path), "--leave-out", "1:5"])
    assert "(simulated)" in result.output
    assert error_px(gazerig.load(session.path / "P1_refit-1")) < 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--leave-out 10", "no point 10"),
        ("--leave-out 2:5", "calibration 2"),
        ("--leave-out 4,5", "not a point"),
        ("--spline-share 25", "spline_share"),
        ("--method polynomial --spline-share 0.5", "no spline share"),
    ],
)
def test_bad_options_write_nothing(session, options, message):
    result = CliRunner().invoke(app, ["refit", str(session.path), *options.split()])
    assert message in str(result.exception)
    assert [path.name for path in session.path.iterdir()] == [layout.FILE_NAME]


def test_precision_is_known_for_points_shown_before_any_fit(session):
    points = quality.point_quality(session)
    assert points.rms_s2s_deg[:2].to_numpy() == pytest.approx([0.1, 0], abs=0.005)
    row = quality.calibration_quality(session).iloc[0]
    assert (row.points, row.points_used, row.trials) == (9, 9, 1)
