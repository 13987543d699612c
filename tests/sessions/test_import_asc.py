import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gazerig import GazerigError
from gazerig.calibration import fits
from gazerig.sessions.importers import ImportOptions, import_files
from gazerig.sessions.importers.asc import read_asc
from gazerig.sessions.quality import trial_quality

RECT = ["left_px", "top_px", "width_px", "height_px"]
COORDS = "MSG\t900 GAZE_COORDS 0.00 0.00 1023.00 767.00\n"


def block(start, count, eyes="LEFT", rate=1000, lost=(), extra="", inside="", closed=True):
    """A recording in which the left eye's x is 100 and the right eye's is 200."""
    lines = [f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS", f"SAMPLES\tGAZE\t{eyes}\tRATE\t{rate}.00"]
    for i in range(count):
        gaze = [f"  {100 if eye == 'LEFT' else 200}.0\t  50.0\t 900.0" for eye in eyes.split()]
        gaze = ["   .\t   .\t    0.0"] * len(gaze) if i in lost else gaze
        lines.append("\t".join([str(start + i * 1000 // rate), *gaze]) + f"{extra}\t...")
    end = f"END\t{start + count * 1000 // rate} \tSAMPLES\tEVENTS\tRES\t 35.00\t 35.20\n"
    return "\n".join(lines) + "\n" + inside + (end if closed else "")


@pytest.fixture
def run(tmp_path):
    def run(text, encoding="utf-8", **options):
        (tmp_path / "p1.asc").write_bytes(text.encode(encoding))
        return import_files([tmp_path / "p1.asc"], tmp_path / "out", ImportOptions(**options))[0]

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
@pytest.mark.parametrize("input_column", ["", "\t  127.0"])
def test_an_untidy_file(run, input_column, encoding):
    session = run(
        COORDS
        + block(1000, 100, lost=range(40, 50), extra=input_column, closed=False)
        + "MSG\t1050 détresse à 5°\nMSG\t2000 !CAL \n"
        + ">>>>>>> CALIBRATION (HV9,P-CR) FOR LEFT: <<<<<<<<<\n\t  -75     7   -83     8\n"
        + "   5344.9  187.69 -21.205  0.92517 -0.053489 \n",
        encoding,
        px_per_deg=35,
    )
    assert (len(session.samples), session.samples.x_px.isna().sum()) == (100, 10)
    assert trial_quality(session).filter(like="loss").iloc[0].tolist() == pytest.approx([0.1] * 2)
    assert "détresse à 5°" in session.messages.text.tolist()
    assert session.info.warnings == ("Line 2: this block has no END. Its data were kept.",)


def test_eyes_change_between_blocks(run):
    blink = "EBLINK R 2001\t2001\t1\n"
    both = block(2000, 3, "LEFT\tRIGHT", lost=[1], inside=blink)
    session = run(COORDS + block(1000, 2) + both + block(3000, 1, "RIGHT"))
    seen = session.samples.dropna(subset="x_px")
    assert set(zip(seen.trial, seen.eye, seen.x_px, strict=True)) == {
        *((1, "left", 100), (2, "left", 100), (2, "right", 200), (3, "right", 200))
    }
    assert session.samples.missing[4:6].tolist() == ["track lost", "blink"]
    assert (session.screen.size_px, session.screen.px_per_deg) == ((1024, 768), 35.1)


@pytest.mark.parametrize("first", [0, 1])
def test_2000_hz_with_whole_milliseconds(run, first):
    lines = block(1000, 8, rate=2000).splitlines(keepends=True)
    time_s = run("".join(lines[:2] + lines[2 + first :])).samples.time_s
    assert time_s.tolist() == pytest.approx(1 + np.arange(first, 8) / 2000, abs=1e-9)


def test_coordinates_from_the_centre_with_y_up(run):
    session = run("MSG 9 GAZE_COORDS -512 384 512 -384\n" + block(1000, 2))
    assert session.samples.loc[0, ["x_px", "y_px"]].tolist() == [612, 334]
    assert session.screen.size_px == (1024, 768)


def test_trials_variables_and_images(run, tmp_path):
    (tmp_path / "pics").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "pics/my cat.png")
    drawn = (
        "MSG 1010 !V IMGLOAD FILL cross.png\n"
        "MSG 1058 8 !V IMGLOAD CENTER ..\\..\\pics\\my cat.png 300 200\nMSG 1180 !V CLEAR 0 0 0\n"
    )
    session = run(
        f"{COORDS}MSG 990 TRIALID 7\n{block(1000, 200, inside=drawn)}"
        "MSG 1210 !V TRIAL_VAR id 007\nMSG 1210 !V TRIAL_VAR outcome very good\n"
        "MSG 1220 TRIAL_RESULT 0\nMSG 1221 !V TRIAL_VAR rt 0.5\n"
        "MSG 1990 TRIALID 8\nMSG 1991 !V IMGLOAD TOP_LEFT pics/my cat.png 10 20 128 96\n"
        f"{block(2000, 100, inside='MSG 2010 -5 SYNCTIME' + chr(10))}MSG 2110 TRIAL_RESULT -1\n",
        stimuli=tmp_path / "pics",
    )
    trials = session.trials
    assert trials.stimulus.tolist() == ["my cat.png"] * 2
    assert trials[RECT].values.tolist() == [[268, 176, 64, 48], [10, 20, 128, 96]]
    np.testing.assert_allclose(trials[["onset_s", "offset_s"]], [[1.05, 1.18], [2.015, 2.1]])
    assert trials.outcome.tolist() == ["completed", "interrupted"]
    first = trials.loc[0, ["trial_id", "id", "variable_outcome", "rt"]]
    assert first.tolist() == [7, "007", "very good", 0.5]


@pytest.mark.parametrize("in_draw_list", [False, True])
def test_video_frames(run, tmp_path, in_draw_list):
    frames = [f"{-33 * i} VFRAME {i + 1} 192 144 clips/a.mp4\n" for i in range(3)]
    inside = "".join("MSG 1020 " + line.replace("VFRAME", "!V VFRAME") for line in frames)
    if in_draw_list:
        (tmp_path / "VC_1.dlf").write_text("".join(frames), encoding="utf-8")
        inside = "MSG 1020 !V DRAW_LIST VC_1.dlf\n"
    session = run(COORDS + block(1000, 120, inside=inside))
    assert session.frames.stimulus_frame.tolist() == [0, 1, 2]
    assert session.frames.time_s.tolist() == pytest.approx([1.02, 1.053, 1.086])
    assert session.trials.loc[0, ["stimulus", "onset_s"]].tolist() == ["clips/a.mp4", 1.02]


def test_a_file_cut_within_a_line_keeps_the_lines_before(run):
    session = run(block(1000, 5, closed=False)[:-9])
    assert len(session.samples) == 4
    assert "Line 7: the file ends in this line" in session.info.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (block(1000, 5).replace("1003\t  100.0", "1003\t  1x0.0"), "line 6: .* is not a sample"),
        (block(1000, 5).replace("1003", "993"), "line 6: this sample's time"),
        (block(2000, 2) + block(1000, 2), "line 6: this block starts before"),
        (block(1000, 2, inside="EFIX L 1000\n"), "line 5: .* is incomplete"),
        ("ncols 4\nnrows 6\n", "no START line"),
    ],
)
def test_damage_is_named_by_its_line(run, text, message):
    with pytest.raises(GazerigError, match=message):
        run(text)


@given(
    gaze=st.lists(st.none() | st.integers(-9000, 30000), min_size=1, max_size=20),
    separator=st.sampled_from(["\t", " ", "\t  "]),
    newline=st.sampled_from(["\n", "\r\n"]),
    message_every=st.integers(1, 9),
)
def test_samples_survive_any_spacing(tmp_path_factory, gaze, separator, newline, message_every):
    lines = ["START 10 RIGHT SAMPLES"]
    for i, tenths in enumerate(gaze):
        x = "." if tenths is None else str(tenths / 10)
        lines.append(separator.join([str(10 + i), x, "7.0", "800.0", "..."]))
        lines += [f"MSG {10 + i} 12 monkeys"] * (i % message_every == 0)
    path = tmp_path_factory.getbasetemp() / "spaced.asc"
    path.write_bytes(newline.join([*lines, "END 99 SAMPLES", ""]).encode())
    x_px = read_asc(path, ImportOptions()).tables["samples"]["x_px"]
    np.testing.assert_array_equal(x_px, [np.nan if t is None else t / 10 for t in gaze])


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory):
    paths = sorted((shared / "data/eyelink").rglob("*.asc*"))
    sessions = import_files(paths, tmp_path_factory.mktemp("eyelink"))
    return dict(zip(paths, sessions, strict=True))


def test_real_files_have_as_many_rows_as_lines(real):
    assert real
    for path, session in real.items():
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

        def count(pattern, data=data):
            return len(re.findall(b"(?m)^" + pattern, data))

        eyes = 2 if count(rb"START.*LEFT\s+RIGHT") else 1
        kinds, points = session.table("events").kind, session.calibration_points
        assert len(session.samples) == eyes * count(rb"\d"), path
        assert (kinds == "fixation").sum() == count(b"EFIX")
        assert (kinds == "saccade").sum() == count(b"ESACC")
        assert (kinds == "blink").sum() == count(b"EBLINK")
        assert (session.messages.kind == "message").sum() == count(b"MSG")
        assert len(session.trials) == (count(rb"MSG.* TRIALID") or count(b"START"))
        assert (points.role == "validation").sum() == count(rb"MSG.* VALIDATE ")
        assert (session.samples.groupby("eye").time_s.diff().dropna() > 0).all()


def test_a_real_file_in_detail(real):
    session = next(each for each in real.values() if each.info.participant == "left_eye")
    assert len(session.samples) == 70_291
    assert session.samples.iloc[0, :4].tolist() == [860.571, 752.1, 712.9, 1142]
    assert session.calibrations.accuracy_deg.tolist() == [0.43, 0.29, 3.58, 0.27, 0.25, 3.7]
    assert session.calibrations.passed.tolist() == [True, True, False, True, True, False]
    assert session.trials.calibration.tolist() == [1, 1, 4, 4]


def test_head_referenced_samples_are_not_taken_for_pixels(real):
    session = next(each for each in real.values() if "HREF" in each.info.participant)
    assert session.samples.x_px.isna().all() and session.samples.raw_x[0] == -3606
    assert not session.screen.has_degrees
    assert "edf2asc -sg" in session.info.warnings[0]


def test_our_fits_on_real_eyes(real):
    """Each fit to a 13-point grid's nine outer points is judged on the four that it did not see."""
    methods = {
        "affine": fits.affine,
        "affine and spline": lambda raw, targets: fits.affine_spline(raw, targets, 0.25),
        "polynomial": fits.polynomial,
    }
    errors_deg = {name: [] for name in methods}
    for session in real.values():
        for _, points in session.calibration_points.query("role == 'fit'").groupby("calibration"):
            raw = points[["raw_x", "raw_y"]].to_numpy()
            targets = np.degrees(
                np.arctan(points[["target_href_x", "target_href_y"]].values / 15000)
            )
            for name, method in methods.items():
                fitted = method(raw[:9], targets[:9])(raw)
                errors = np.linalg.norm(fitted - targets, axis=1)
                assert errors[:9].mean() < 1.5, (session.info.participant, name)
                errors_deg[name] += errors[9:].tolist()
    means_deg = {name: round(float(np.mean(errors)), 2) for name, errors in errors_deg.items()}
    print(len(errors_deg["affine"]), "held-out points; mean error in degrees:", means_deg)
    assert len(errors_deg["affine"]) >= 32
    assert max(means_deg.values()) < 1
    assert means_deg["polynomial"] < means_deg["affine"] > means_deg["affine and spline"]
