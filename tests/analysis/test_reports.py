"""The pages as they are written, through the commands where that is what a user would do."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from labs import CHECKOUT, Lab
from typer.testing import CliRunner

from gazerig import GazerigError
from gazerig.analysis import report
from gazerig.analysis.pages import drawing
from gazerig.cli.app import app

HOSTILE = "=<b>$x^$"
PATH = [(128, 96), (56, 96), (200, 40), (56, 96)]


@pytest.fixture
def rough(monkeypatch):
    """Every figure is still drawn, but coarsely and with the fonts that are quickest to embed."""
    monkeypatch.setattr(drawing, "DPI", 40)
    monkeypatch.setitem(drawing._STYLE, "pdf.fonttype", 3)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(drawing, "render", lambda *_: {"png": b""})


@pytest.mark.parametrize(
    ("recipe", "figures"), [("itti2005", range(2, 8)), ("parkhurst2002", range(3, 13))]
)
def test_analyze_writes_every_figure_and_a_page_that_stands_alone(studio, recipe, figures, rough):
    discs = {"a": (56, 96), "b": (200, 40)}
    if recipe == "itti2005":
        names = [studio.clip(f"{name}.mp4", [disc] * 30) for name, disc in discs.items()]
    else:
        names = [studio.image(f"{name}.png", disc) for name, disc in discs.items()]
    paths, classes = [(name, PATH) for name in names], {"stimulus_class": HOSTILE}
    studio.fixations(HOSTILE, paths, name="s", trials=classes, info={"simulated": True})
    regions, out = studio.folder / "regions.csv", studio.folder / "out"
    rows = "stimulus,region,left,top,width,height\n,left,0,0,100,192\ntypo,face,0,0,9,9"
    regions.write_text(rows, "utf-8")
    command = [
        "analyze",
        CHECKOUT / "analysis" / f"{recipe}.toml",
        studio.sessions,
        "--out",
        out,
        "--regions",
        regions,
    ]
    result = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    assert result.output.startswith("Simulated data.") and str(out / "report.html") in result.output

    for number in figures:
        assert (out / "figures" / f"figure{number}.png").read_bytes().startswith(b"\x89PNG")
        assert (out / "figures" / f"figure{number}.pdf").read_bytes().startswith(b"%PDF")
    page = (out / "report.html").read_text("utf-8")
    text = re.sub(r'src="data:[^"]*"', "", page)
    assert "src=" not in text and not re.search(r"\bnan\b", text) and str(studio.folder) not in text
    assert "Simulated data" in text and "With one observer" in text and HOSTILE not in text
    assert "typo" in text and 'no trial showed "typo"' in result.output
    scores = pd.read_csv(out / "tables" / "scores.csv")
    assert scores.simulated.all() and set(scores.participant) == {f"'{HOSTILE}"}
    assert pd.read_csv(out / "tables" / "region_means.csv").dwell_s.item() == 0.5
    summary = json.loads((out / "summary.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert summary["simulated"] and summary.get("saccades", summary.get("fixations")) in (6, 8)


def test_two_models_of_one_name_are_refused():
    words = ["analyze", "r.toml", "s", "--out", "o", "--model", "own=a", "--model", "own=b"]
    with pytest.raises(GazerigError, match="its own name"):
        CliRunner().invoke(app, words, catch_exceptions=False)


def test_a_runs_report_measures_what_the_simulator_was_told_to_do(tmp_path, rough):
    lab = Lab(tmp_path)
    lab.clips(2, frames=60)
    session = lab.run(procedure={"validation": {"points": 2}}, rig={"observer": {"noise_deg": 0.1}})
    results = report(session, session.path / "report")
    assert results.verdict.level == "good" and results.summary["missed"] == 0
    assert results.summary["fixation_rms_s2s_deg"] == pytest.approx(2 * 0.1, rel=0.25)
    assert 0 < results.summary["drift_deg"] < 1
    for phrase in ("simulated", "60.27 Hz", "28.0° by 21.0°", "240 Hz", "of 4 points"):
        assert phrase in results.summary["methods"]
    assert results.path.read_text("utf-8").count("image/jpeg") == 2


def test_only_retraces_missed_during_a_stimulus_count(studio, undrawn):
    frames = {
        "trial": [-1, -1, 1, 1, 1, 1, -1, -1],
        "stimulus_frame": [-1, -1, -1, 0, 0, 0, -1, -1],
        "missed": [0, 10, 20, 0, 1, 0, 2, 40],
        "measured_s": range(8),
    }
    info = {"refresh_hz": 60, "retrace_locked": True}
    session = studio.fixations(
        "A", [(studio.image("a.png", (9, 9)), PATH)], frames=frames, info=info
    )
    results = report(session, studio.folder / "out")
    assert results.summary["missed"] == 3 and results.verdict.level == "caution"


def test_the_overview_says_which_sessions_are_unusable_and_why(studio, undrawn):
    a, b = studio.image("a.png", (9, 9)), studio.image("b.png", (99, 99))
    studio.fixations("good", [(a, PATH), (b, PATH), (a, PATH)])
    studio.fixations("lost", [(a, PATH), ("gone.png", PATH), ("", PATH)])
    studio.session("empty", info={"outcome": "crashed", "reason": "The power failed."})
    trial = {"trial": 1, "stimulus": b, "onset_s": 0.0, "offset_s": 2.0}
    samples = studio.samples([(0, 9, 9), (0.2, 99, 99)], 2, blinks_s=[(0.5, 1.9)])
    studio.session("sleepy", trials=[trial], samples=samples, info={"screen": {}})
    results = report(studio.sessions, studio.folder / "out", cores=1)
    sessions = results.tables["sessions"].set_index("session")
    assert sessions.verdict.to_dict() == {
        "empty": "not usable",
        "good": "usable",
        "lost": "usable with care",
        "sleepy": "not usable",
    }
    assert (
        "power failed" in sessions.reasons["empty"]
        and "trace quality" in sessions.reasons["sleepy"]
    )
    assert results.tables["stimuli"].set_index("stimulus").observers.to_dict() == {
        a: 2,
        b: 1,
        "gone.png": 1,
    }
    links = re.findall(r'href="([^#"]+)"', results.path.read_text("utf-8"))
    assert len(links) == 4 and all((results.path.parent / link).is_file() for link in links)


@pytest.mark.parametrize("names", [["A"], ["A", "B"]])
def test_a_misspelt_stimulus_in_a_regions_table_is_named(studio, undrawn, names):
    sessions = [studio.fixations(name, [(studio.image("cat.png", (9, 9)), PATH)]) for name in names]
    regions = studio.folder / "regions.csv"
    rows = "stimulus,region,left,top,width,height\ncat.png,ear,0,0,9,9\ncatt.png,paw,0,0,9,9"
    regions.write_text(rows, "utf-8")
    results = report(sessions, studio.folder / "out", regions=regions)
    [warning] = results.verdict.reasons
    assert '"catt.png"' in warning and 'Did you mean "cat.png"' in warning
    assert "catt.png" in results.path.read_text("utf-8")


def test_a_recording_and_its_refit_are_not_taken_together(studio):
    original = studio.session("A")
    refit = studio.session("A", name="A/refit", info={"settings": {"refit": {}}})
    with pytest.raises(GazerigError, match="counted twice"):
        report([original.path, refit], studio.folder / "out")


def test_the_methods_do_not_say_that_imported_samples_were_timed_on_arrival(studio, undrawn):
    session = studio.session(
        "A",
        trials=[{"trial": 1, "stimulus": "a long text " * 30, "onset_s": 0.0, "offset_s": 1.0}],
        samples=studio.samples([(0, 9, 9), (0.2, 99, 99)], 1),
        info={"sample_times": "estimated"},
    )
    methods = report(session, studio.folder / "out").summary["methods"]
    assert "computed from that rate" in methods and "arrival" not in methods


def test_a_table_that_is_open_elsewhere_leaves_the_earlier_report_whole(
    studio, undrawn, monkeypatch
):
    def contents():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    def as_on_windows(source, target, rename=Path.rename):
        if out / "tables" / "trials.csv" in (source, target):
            raise PermissionError
        return rename(source, target)

    out = studio.folder / "out"
    report(studio.fixations("A", [("", PATH)]), out)
    before, other = contents(), studio.fixations("B", [("", PATH)])
    monkeypatch.setattr(Path, "rename", as_on_windows)
    with pytest.raises(GazerigError, match=r"trials\.csv.*Close"):
        report(other, out)
    assert contents() == before


def test_output_replaces_only_its_own_earlier_files(studio, undrawn):
    sessions = [studio.fixations(name, [("", PATH)]) for name in "AB"]
    out = studio.folder / "out"
    report(sessions, out)
    (out / "tables" / "mine.csv").write_text("mine", "utf-8")
    report(sessions[0], out)
    assert (out / "tables" / "mine.csv").exists() and not (out / "tables" / "sessions.csv").exists()
    (out / "summary.json").unlink()
    before = (out / "report.html").read_bytes()
    with pytest.raises(GazerigError, match="another folder"):
        report(sessions, out)
    assert (out / "report.html").read_bytes() == before
