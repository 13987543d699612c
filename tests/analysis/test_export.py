import gzip
import json
import shutil
import subprocess
import sysconfig

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gazerig
from gazerig import GazerigError
from gazerig.analysis.export import ExportOptions, export
from gazerig.analysis.export.public import PublicSession
from gazerig.analysis.export.writing import write_comma_separated
from gazerig.cli.app import app
from gazerig.core.screen import Screen
from gazerig.sessions.importers import import_files
from gazerig.sessions.layout import SessionInfo
from gazerig.sessions.store import write_session

SCREEN = Screen(width_px=640, height_px=480, width_cm=40, height_cm=30, distance_cm=80)
STEM = "sub-P01/beh/sub-P01_task-viewing"
ROWS = 2500  # past the 1000 rows that the validator reads by default


def make_session(folder, start_s=5000.0, **changes):
    """Two simulated eyes, which jump every half second and blink once."""
    folder.mkdir()
    about = {
        "participant": "P_01",
        "source": "mock",
        "simulated": True,
        "started": "2031-03-04T10:20:30",
        "screen": SCREEN,
        "sample_rate_hz": 250,
        "stimulus_folder": "/home/secret/stimuli",
        "settings": {"protocol": {"stimuli": "C:\\Users\\secret name\\list.xlsx"}},
    }
    index = np.repeat(np.arange(ROWS), 2)
    time_s, eye = start_s + index / 250, np.tile([1, 2], ROWS)
    x_px = 200 + 150 * (index // 125 % 2) + eye + np.random.default_rng(0).normal(0, 0.2, 2 * ROWS)
    shut = (index >= 300) & (index < 330)
    samples = {
        "time_s": time_s, "x_px": np.where(shut, np.nan, x_px), "y_px": np.where(shut, np.nan, 240),
        "pupil": np.where(shut, np.nan, 50), "eye": eye, "missing": shut,
        "trial": 1 + index // 1250, "raw_x": x_px / 2, "arrival_s": time_s + 0.004,
    }  # fmt: skip
    starts_s = start_s + np.array([0, 5])
    trials = {
        "trial": [1, 2], "stimulus": ["猫.png", "b.png"], "start_s": starts_s,
        "onset_s": starts_s + 1, "offset_s": starts_s + 5, "end_s": starts_s + 5,
        "=cue": ["=1+1", 'two\tcells\n"quoted"'], "duration": [4, -4],
    }  # fmt: skip
    messages = {
        "time_s": [start_s + 2] * 3,
        "kind": ["command", "note", "warning"],
        "text": [
            "note private remark",
            "private remark",
            "/home/secret/P_01_20310304-102030.edf was short",
        ],
    }
    with write_session(folder, SessionInfo(**about | changes)) as writer:
        for name, table in {"samples": samples, "trials": trials, "messages": messages}.items():
            writer.append(name, table)
    return gazerig.load(folder)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return make_session(tmp_path_factory.mktemp("export") / "P_01_itti_20310304-102030")


@pytest.fixture(scope="module")
def exported(session):
    folders = {format: session.path.parent / format for format in ("csv", "bids")}
    for format, out in folders.items():
        words = ["export", str(session.path), "--format", format, "--out", str(out)]
        assert "simulated" in CliRunner().invoke(app, words, catch_exceptions=False).output
    return folders


def all_text(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    contents = (
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    )
    return b"".join(contents).decode() + " ".join(str(p.relative_to(folder)) for p in files)


def read_physio(stem):
    sidecar = json.loads(stem.with_suffix(".json").read_text(encoding="utf-8"))
    return pd.read_csv(f"{stem}.tsv.gz", sep="\t", names=sidecar["Columns"]), sidecar


@pytest.mark.parametrize("format", ["csv", "bids"])
def test_paths_never_leave_and_dates_and_notes_only_when_asked(session, exported, tmp_path, format):
    text = all_text(exported[format])
    assert "was short" in text
    assert not any(word in text for word in ("secret", "private", "2031-", "20310304"))
    export([session], tmp_path, ExportOptions(format=format, dates=True, notes=True))
    text = all_text(tmp_path)
    assert "private remark" in text and "2031-03-04T10:20:30" in text and "secret" not in text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("!V IMGLOAD FILL D:/My Study/a.png", "!V IMGLOAD FILL a.png"),
        ("saved \\\\server\\lab\\a.edf, then ~/b/c.edf", "saved a.edf, then c.edf"),
        ("2031_Mar_04 or 04.03.2031, Tue Mar  4 10:20:30 2031", "[date] or [date], Tue [date]"),
        *((text, text) for text in ("../clips/a/b.mpg", "yes /no 1/2/3", "https://a.org/b/c")),
    ],
)
def test_only_machine_paths_and_dates_are_cut(session, text, cleaned):
    assert PublicSession(session, ExportOptions()).text(text) == cleaned


def test_a_clock_that_tells_the_date_is_reset(tmp_path):
    export([make_session(tmp_path / "in", start_s=1.9e9 + 0.5)], tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/P01/samples.csv").time_s[0] == 0.5
    assert pd.read_csv(tmp_path / "out/P01/trials.csv").onset_s.tolist() == [1.5, 6.5]


def test_csv_text_stays_text(exported):
    trials = pd.read_csv(exported["csv"] / "P01/trials.csv")
    assert trials["'=cue"].tolist() == ["'=1+1", 'two\tcells\n"quoted"']
    assert trials.duration.tolist() == [4, -4] and trials.simulated.all()


def test_whole_numbers_in_a_column_of_decimals_keep_their_point(exported):
    assert pd.read_csv(exported["csv"] / "P01/samples.csv", nrows=100).y_px.dtype == float


def test_a_table_of_many_blocks_is_written_whole_and_in_order(tmp_path):
    rows = pd.DataFrame({"row": range(300_001)})
    rows = rows.assign(x_px=rows["row"] / 8, word=(rows["row"] // 50_000).map("a,{}".format))
    write_comma_separated(rows, tmp_path / "long.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "long.csv"), rows)


def test_csv_imports_again_as_the_same_simulated_gaze(session, exported, tmp_path):
    [again] = import_files([exported["csv"] / "P01/samples.csv"], tmp_path)
    columns = ["time_s", "x_px", "y_px", "pupil", "eye", "missing"]
    pd.testing.assert_frame_equal(
        again.samples[columns], session.samples[columns], check_exact=True
    )
    assert again.info.simulated and again.info.participant == "P_01"
    assert again.trials.stimulus.tolist() == ["猫.png", "b.png"]
    assert again.trials.onset_s.tolist() == session.trials.onset_s.tolist()


def test_the_rules_that_the_validator_misses(session, exported):
    out = exported["bids"]
    events = json.loads((out / f"{STEM}_events.json").read_text(encoding="utf-8"))
    stated = events["StimulusPresentation"]
    assert (stated["ScreenSize"], stated["ScreenDistance"]) == ([0.4, 0.3], 0.8)
    assert (stated["ScreenResolution"], stated["ScreenOrigin"]) == ([640, 480], ["top", "left"])
    for number, eye in enumerate(["left", "right"], 1):
        rows, sidecar = read_physio(out / f"{STEM}_recording-eye{number}_physio")
        assert (sidecar["PhysioType"], sidecar["RecordedEye"]) == ("eyetrack", eye)
        assert sidecar["SampleCoordinateSystem"] == "gaze-on-screen"
        assert sidecar["x_coordinate"]["Units"] == sidecar["y_coordinate"]["Units"] == "pixel"
        assert "diameter" in sidecar["pupil_size"]["Description"]
        np.testing.assert_allclose(rows.timestamp, np.arange(ROWS) / sidecar["SamplingFrequency"])
        np.testing.assert_allclose(rows.arrival_s - rows.timestamp, 0.004)
        np.testing.assert_allclose(rows.x_coordinate, session.samples.query("eye == @eye").x_px)
    for path in out.rglob("*.gz"):
        assert path.read_bytes()[3:8] == bytes(5)  # no name and no time in the header
    assert "simulated" in (out / "dataset_description.json").read_text(encoding="utf-8")


def test_bids_events_share_the_gazes_clock_in_seconds(exported):
    events = pd.read_csv(exported["bids"] / f"{STEM}_events.tsv", sep="\t")
    shown = events[events.trial_type == "stimulus"]
    assert shown[["onset", "duration", "variable_duration"]].values.tolist() == [
        [1, 4, 4],
        [6, 4, -4],
    ]
    rows, _ = read_physio(exported["bids"] / f"{STEM}_recording-eye1_physioevents")
    blink = rows[rows.trial_type == "blink"].iloc[0]
    assert (blink.onset, blink.duration) == pytest.approx((1.2, 0.12), abs=0.05)


def test_the_validator_passes_every_kind_of_session(session, tmp_path):
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    if not validator:
        pytest.skip("needs bids-validator-deno")
    (tmp_path / "fixations.csv").write_text("duration_ms,x,y\n200,1,2\n", encoding="utf-8")
    (tmp_path / "猫.csv").write_text("time_ms,x,y\n0,1,2\n4,1,2\n", encoding="utf-8")
    imported = import_files(tmp_path.glob("*.csv"), tmp_path / "in")
    sessions = [session, make_session(tmp_path / "again"), *imported]
    warnings = export(sessions, tmp_path / "out", ExportOptions(format="bids", dates=True))
    assert any('"custom"' in each for each in warnings) and any(
        "--eye" in each for each in warnings
    )
    assert (tmp_path / f"out/{STEM}_run-2_recording-eye2_physio.tsv.gz").is_file()
    command = [validator, tmp_path / "out", "--json", "--max-rows", "-1"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    issues = json.loads(result.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    assert result.returncode == 0


def test_pymovements_reads_both_back_to_the_same_gaze(session, exported):
    pymovements = pytest.importorskip("pymovements", reason="needs the benchmarks extra")
    from_csv = pymovements.gaze.from_csv(
        exported["csv"] / "P01/samples.csv",
        time_column="time_s",
        time_unit="s",
        pixel_columns=["x_px", "y_px"],
    )
    _, sidecar = read_physio(stem := exported["bids"] / f"{STEM}_recording-eye1_physio")
    layout = {"separator": "\t", "has_header": False, "new_columns": sidecar["Columns"]}
    from_bids = pymovements.gaze.from_csv(
        f"{stem}.tsv.gz",
        time_column="timestamp",
        time_unit="s",
        pixel_columns=["x_coordinate", "y_coordinate"],
        read_csv_kwargs=layout | {"null_values": "n/a"},
    )
    for gaze, ours in ((from_csv, session.samples), (from_bids, session.samples[::2])):
        theirs = np.array(gaze.samples["pixel"].to_list(), float)
        np.testing.assert_array_equal(theirs, ours[["x_px", "y_px"]])


def test_nothing_is_overwritten(session, exported):
    with pytest.raises(GazerigError, match="already exists"):
        export([session], exported["csv"])
