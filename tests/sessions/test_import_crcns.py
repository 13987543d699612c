"""The files here are written from the format's description; no real one was at hand."""

import numpy as np
import pytest
from clip_files import moving_square, write_clip

from gazerig import GazerigError
from gazerig.sessions.importers import import_files

HEADER = "# a comment\nperiod = 240Hz\nppd = 22.8\ntrash = 2\n"


def write(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "row", ["{} 240", "{} 240 0", "{} 240 55 0", "{} 240 0 1 2 3 4", "{} 240 55 0 1 2 3 4"]
)
def test_every_count_of_columns(tmp_path, row):
    xs = (1, 2, 300.5, "NaN", 1e300, 302)
    write(tmp_path, "CZ/a01.e-ceyeS", HEADER + "".join(row.format(x) + "\n" for x in xs))
    [session] = import_files([tmp_path / "CZ"], tmp_path / "out")
    np.testing.assert_array_equal(session.samples.x_px, [300.5, np.nan, np.nan, 302])
    np.testing.assert_allclose(session.samples.time_s, np.arange(4) / 240)
    assert session.samples.pupil.count() == (4 if "55" in row else 0)
    assert (session.info.participant, session.screen.px_per_deg) == ("CZ", 22.8)


def test_a_frame_lasts_less_than_eight_samples(tmp_path):
    write(tmp_path, "CZ/a01.e-ceyeS", HEADER + "320 240 0\n" * (2 + 8000))
    [session] = import_files([tmp_path / "CZ"], tmp_path / "out")
    assert len(session.frames) == 1005  # 8000 / 7.964, not 8000 / 8
    assert session.frames.time_s[1000] == pytest.approx(33.185)


def test_the_data_sets_layout_with_its_labels(tmp_path):
    statuses = [0] * 42 + [1] * 4 + [3] * 4 + [0] * 30 + [2] * 10 + [5] * 10
    rows = "".join(f"{100 if i < 50 else 400} 240 {s}\n" for i, s in enumerate(statuses))
    for name in ("CZ/beverly01", "CZ/tv02", "JV/beverly01"):
        write(tmp_path, f"{name}.e-ceyeS", HEADER + rows)
    (tmp_path / "stimuli").mkdir()
    for name in ("beverly01", "tv02"):
        write_clip(tmp_path / f"stimuli/{name}.mpg", moving_square(10), "mpeg1video")
    first, second = import_files([tmp_path], tmp_path / "out")
    assert (len(first.trials), len(second.trials)) == (2, 1)
    assert first.trials.stimulus_class.tolist() == ["beverly", "tv"]
    assert first.frames.groupby("trial").stimulus_frame.max().tolist() == [9, 9]
    events = second.table("events")
    assert events.kind.tolist() == ["fixation", "saccade", "fixation", "blink"]
    saccade = events.loc[1, ["onset_s", "start_x_px", "end_x_px", "blinked"]]
    assert saccade.tolist() == [pytest.approx(40 / 240), 100, 400, True]
    assert (second.samples.missing == "blink").sum() == 14


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ppd = 22\n1 2\n", "does not state its rate"),
        ("period = 0Hz\n", "line 1"),
        (HEADER + "1 2 0 0 0\n", "line 5"),
        (HEADER + "1 2 9\n", "line 5"),
    ],
)
def test_damage_is_named(tmp_path, text, message):
    write(tmp_path, "CZ/a.e-ceyeS", text)
    with pytest.raises(GazerigError, match=message):
        import_files([tmp_path / "CZ"], tmp_path / "out")
