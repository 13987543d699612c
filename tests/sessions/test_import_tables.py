import numpy as np
import pandas as pd
import pytest
import scipy.io
from PIL import Image
from typer.testing import CliRunner

import gazerig
from gazerig import GazerigError
from gazerig.cli.app import app
from gazerig.sessions.importers import ImportOptions, import_files
from gazerig.stimuli.files import file_sha256

RECT = ["left_px", "top_px", "width_px", "height_px"]


@pytest.fixture
def run(tmp_path):
    def run(text, name="p1.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        import_files([tmp_path / name], tmp_path / "out", ImportOptions(**options))
        return gazerig.load_all(tmp_path / "out")

    return run


def test_milliseconds_headed_as_seconds_are_refused(run):
    with pytest.raises(GazerigError, match="typically lasts 250 s"):
        run("x_px,y_px,duration_s\n10,20,200\n30,40,300\n")


def test_fixations_with_only_durations_are_laid_end_to_end(run):
    first, second = run(
        "participant,stimulus,x_px,y_px,duration_ms,mood\n"
        "007,a.png,10,20,200,calm\n007,a.png,30,40,300,calm\n7,a.png,1,2,100,sad\n"
        "007,b.png,50,60,100,glad\n007,b.png,5,6,100,glad\n"
        "007,a.png,70,80,250,calm\n007,a.png,7,8,250,calm\n"
    )
    assert (first.info.participant, second.info.participant) == ("007", "7")
    trials, events = first.trials, first.table("events")
    assert trials[["stimulus", "viewing", "mood"]].values.tolist() == [
        ["a.png", 1, "calm"],
        ["b.png", 1, "glad"],
        ["a.png", 2, "calm"],
    ]
    assert events.x_px.tolist() == [10, 30, 50, 5, 70, 7]
    assert events.onset_s.tolist() == pytest.approx([0, 0.2, 1.5, 1.6, 2.7, 2.95])
    assert trials.onset_s.tolist() == pytest.approx([0, 1.5, 2.7])
    assert first.samples.empty and first.frames.empty and not first.screen.has_degrees


def test_onsets_that_restart_count_from_the_stimulus(run):
    [session] = run("stimulus,onset_ms,offset_ms,x,y\na.mp4,120,400,1,2\nb.mp4,80,300,3,4\n")
    delays_s = session.table("events").onset_s - session.trials.onset_s
    assert delays_s.tolist() == pytest.approx([0.12, 0.08])
    assert session.trials.start_s[1] > session.trials.end_s[0]


def test_a_common_clock_is_kept_with_the_rows_between_trials(run):
    shown = ["", "a.png", "a.png", "", "b.png", "b.png"]
    rows = "".join(f"{500 + i / 100},5,6,{name}\n" for i, name in enumerate(shown))
    [session] = run("time_s,x_px,y_px,stimulus\n" + rows)
    assert session.samples.trial.tolist() == [-1, 1, 1, -1, 2, 2]
    assert session.trials.onset_s.tolist() == [500.01, 500.04]
    assert session.info.sample_rate_hz == pytest.approx(100)


def test_every_usual_code_for_no_gaze_is_missing(run):
    lost = ["0,0", "-1,-1", ",", "NA,NA", "NaN,4", ".,.", "-32768,-32768", "9999,9999", "1e8,1e8"]
    kept = ["0,5", "-1,300", "-20.5,-3"]
    rows = [f"{gaze},9" for gaze in (*kept, *lost, "777,777")] + ["10,10,0"]
    text = "".join(f"{i / 100},{row}\n" for i, row in enumerate(rows))
    [session] = run("time_s,x_px,y_px,pupil\n" + text, missing=(777,))
    assert session.samples.x_px.dropna().tolist() == [0, -1, -20.5]
    assert session.samples.y_px.count() == 3
    assert (session.samples.missing[3:] == "track lost").all()


@pytest.mark.parametrize(
    ("gaze", "options"),
    [
        ("-240,180", {"origin": "centre"}),
        ("-240,-180", {"origin": "centre-y-down"}),
        ("720,720", {"origin": "bottom-left"}),
        (f"0.375,{1 / 3}", {"gaze_unit": "fraction"}),
        ("-8,6", {"gaze_unit": "deg", "origin": "centre", "px_per_deg": 30}),
    ],
)
def test_other_names_units_and_origins(run, gaze, options):
    columns = {"time": "Clock", "x": "GX", "y": "GY"}
    text = f"Clock,GX,GY\n4000,{gaze}\n8000,{gaze}\n"
    [session] = run(text, columns=columns, time_unit="us", screen_px=(1920, 1080), **options)
    assert session.samples.loc[1, ["time_s", "x_px", "y_px"]].tolist() == pytest.approx(
        [0.008, 720, 360]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,x,y\n1,2,3\n2,2,3\n", "--time-unit"),
        ("time_s,gx,gy\n1,2,3\n", "--column x=HEADER --column y=HEADER"),
        ("x,y\n2,3\n", "--rate-hz"),
        ("time_s,x,y\n0,2,3\n4,2,3\n8,2,3\n", "Check its unit"),
        ("time_s,x,y\n0,0.4,0.5\n0.01,0.41,0.5\n", "--gaze-unit fraction"),
        ("time_s,x_deg,y_deg\n0,1,2\n0.01,1,2\n", "--screen-px"),
        ("time_s,x,y\n1,2,3\n1.01,2,3\n0,2,3\n", 'row 4, column "time_s": "0" is earlier'),
        ("time_s,x,y\n1,2,3\n1,2,3\n1,2,3\n", "--column eye=HEADER"),
        ("time_s,x,y\n0,2,3\n0.01,2o,3\n", 'row 3, column "x": "2o"'),
        ("duration_s,x,y\n-1,2,3\n", "before it begins"),
        ("onset_ms,duration_ms,x,y\n0,9,2,3\n-1e308,9,2,3\n", "row 3.*beyond any clock"),
        ("stimulus,duration_s,x,y\n" + "a,1,2,3\nb,1,2,3\n" * 2, "cannot be told apart"),
    ],
)
def test_what_a_table_leaves_open_is_asked_for(run, tmp_path, text, message):
    with pytest.raises(GazerigError, match=message):
        run(text)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("options", "rect"),
    [
        ({}, [0, 0, 64, 48]),
        ({"screen_px": (100, 100)}, [18, 26, 64, 48]),
        ({"screen_px": (32, 100)}, [0, 38, 32, 24]),
        ({"screen_px": (200, 100), "stimulus_px": (128, 96)}, [36, 2, 128, 96]),
    ],
)
def test_stimuli_are_found_and_placed(run, tmp_path, options, rect):
    (tmp_path / "pics/homes").mkdir(parents=True)
    Image.new("RGB", (64, 48)).save(file := tmp_path / "pics/homes/a1.png")
    text = "image,duration_ms,x,y\nC:\\lab\\A1.png,90,1,2\na1,90,1,2\ngone.png,90,1,2\n"
    [session] = run(text, stimuli=tmp_path / "pics", **options)
    trials = session.trials
    assert trials.stimulus.tolist() == ["homes/a1.png", "homes/a1.png", "gone.png"]
    assert trials.viewing.tolist() == [1, 2, 1]
    assert (trials.stimulus_class[0], trials.stimulus_sha256[0]) == ("homes", file_sha256(file))
    assert trials.loc[0, RECT].tolist() == rect
    assert any('"gone.png"' in warning for warning in session.info.warnings)


def test_nothing_is_overwritten_and_no_name_leaves_the_folder(run, tmp_path):
    header = "participant,duration_s,x,y\n"
    sessions = run(header + "ab,1,2,3\nAB,1,2,3\n../x,1,2,3\n")
    assert {each.path.name for each in sessions} == {"ab", "AB-2", "_x"}
    before = (tmp_path / "out/ab/session.h5").read_bytes()
    with pytest.raises(GazerigError, match="already exists"):
        run(header + "new,1,2,3\nab,1,5,6\n")
    assert (tmp_path / "out/ab/session.h5").read_bytes() == before
    assert not (tmp_path / "out/new").exists()


def test_an_edf_is_sent_to_edf2asc(run):
    with pytest.raises(GazerigError, match="edf2asc"):
        run("SR_RESEARCH", name="p1.EDF")


def test_osie_imports_whole(shared, tmp_path):
    folder = shared / "data/osie"
    options = ImportOptions(stimuli=folder / "images", px_per_deg=24)
    sessions = import_files([folder / "fixations.csv"], tmp_path, options)
    assert [len(each.trials) for each in sessions] == [200] * 15
    events = pd.concat(each.table("events") for each in sessions)
    given = pd.read_csv(folder / "fixations.csv").sort_values("participant", kind="stable")
    assert len(events) == 27_824
    np.testing.assert_allclose(events[["x_px", "y_px"]], given[["x_px", "y_px"]])


def test_faces_keep_their_time_from_each_clips_first_frame(shared, tmp_path):
    path = shared / "data/faces/fixations.csv"
    sessions = import_files([path], tmp_path)
    given = pd.read_csv(path, dtype={"participant": str})
    assert len(sessions) == 39
    for session in sessions[::6]:
        events = session.table("events").merge(session.trials, on="trial", suffixes=("", "_clip"))
        own = given[given.participant == session.info.participant]
        assert events.stimulus.tolist() == own.stimulus.tolist()
        np.testing.assert_allclose(events.onset_s - events.onset_s_clip, own.onset_ms / 1000)


def test_lunds_gaze_on_a_clip_by_the_command(shared, tmp_path):
    path = shared / "data/lund/video/UH47_video_BergoDalbana_labelled_MN.mat"
    rows = scipy.io.loadmat(path, simplify_cells=True)["ETdata"]["pos"]
    table = pd.DataFrame(rows[:, [0, 3, 4]], columns=["time_us", "x_px", "y_px"])
    table.to_csv(file := tmp_path / "UH47_BergoDalbana.csv", index=False)
    words = (
        "--screen-px 1024x768 --screen-cm 38x30 --distance-cm 67 --names {participant}_{stimulus}"
    )
    paths = [file, "--stimuli", shared / "data/lund/stimuli", "--out", tmp_path / "out"]
    result = CliRunner().invoke(app, ["import", *words.split(), *map(str, paths)])
    assert result.exit_code == 0, result.exception
    session = gazerig.load(tmp_path / "out/UH47")
    assert session.info.sample_rate_hz == pytest.approx(200, rel=0.01)
    assert session.trials.loc[0, ["stimulus", *RECT]].tolist() == [
        *("BergoDalbana.avi", 152, 96, 720, 576)
    ]
    assert session.trials.onset_s[0] == session.samples.time_s[0]
    labelled = np.count_nonzero(np.diff((rows[:, 5] == 2).astype(int)) == 1)
    assert (session.events.kind == "saccade").sum() == pytest.approx(labelled, abs=4)
