import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from clip_files import moving_square, write_clip
from PIL import Image
from typer.testing import CliRunner

from gazerig.cli.app import app
from gazerig.core.errors import GazerigError
from gazerig.saliency import ClipViewing, integrate, still_map, warm_up
from gazerig.saliency.compute import stimulus_maps
from gazerig.saliency.hdf5 import write_hdf5
from gazerig.saliency.settings import PARKHURST_2002
from gazerig.stimuli.clips import probe_clip
from gazerig.stimuli.images import read_image

STAMPS_MS = [0, 40, 80, 200, 240, 280, 400, 440]


@pytest.fixture(autouse=True)
def stimuli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/clips").mkdir(parents=True)
    Image.fromarray(moving_square(20)[-1]).save("in/猫 1.png")
    write_clip("in/clips/a.mp4", moving_square(8, 97, 65), stamps_ms=STAMPS_MS)


def run(*arguments):
    result = CliRunner().invoke(app, ["saliency", "--cores", "1", *arguments])
    if result.exception:
        raise result.exception


def test_hdf5_holds_every_map():
    run("in", "--out", "new/maps.h5", "--scanpath")
    with h5py.File("new/maps.h5") as file, ClipViewing(Path("in/clips/a.mp4")) as viewing:
        clip, expected = file["clips/a.mp4"], np.array([viewing.next_maps() for _ in range(8)])
        assert np.array_equal(clip["saliency"], expected[:, 0])
        assert np.array_equal(clip["motion"], expected[:, 5])
        times_s = clip["time_s"][:]
        assert times_s * 1000 == pytest.approx(STAMPS_MS)
        assert np.allclose(clip["integrated"][:-1], integrate(expected[:, 0], times_s, times_s[1:]))
        assert file["猫 1.png/colour"].shape == (4, 6)
        assert file["猫 1.png/scanpath"][0, 1:] == pytest.approx([44, 30], abs=16)


def test_options_change_the_model():
    options = "--channels", "Color, motion", "--weight", "motion=2", "--normalisation", "fancy"
    run("in/clips/a.mp4", "--out", "maps.h5", *options)
    with h5py.File("maps.h5") as file:
        assert set(file["a.mp4"]) == {"saliency", "colour", "motion", "integrated", "time_s"}
        used = json.loads(file["a.mp4"].attrs["settings"])
    assert (used["weights"]["motion"], used["normalisation"]) == (2, "fancy")


def test_the_scanpath_on_a_labs_own_full_size_map():
    Path("maps").mkdir()
    np.save("maps/猫 1.npy", np.pad(np.ones((20, 20)), ((440, 180), (230, 710))))
    run("in/猫 1.png", "--model", "maps", "--out", "maps.h5", "--scanpath")
    with h5py.File("maps.h5") as file:
        assert file["猫 1.png/scanpath"][0, 1:] == pytest.approx([24, 45], abs=2)


def test_overlays_keep_size_and_timing_and_are_not_taken_for_stimuli():
    for _ in range(2):
        run("in", "--out", "in", "--scanpath", "--overwrite")
    assert len(list(Path("in").rglob("*.*"))) == 4
    video = probe_clip(Path("in/clips/a.mp4.saliency.mp4"))
    assert video.frame_times_s * 1000 == pytest.approx(STAMPS_MS)
    picture, original = (read_image(Path(f"in/猫 1.png{end}")) for end in (".saliency.png", ""))
    assert (picture[30, 44] != original[30, 44]).any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in/clips/b.mp4 --out o.h5", "Did you mean"),
        ("in --out o.png", "cannot hold"),
        ("in --out taken.h5", "--overwrite"),
        ("in/clips/a.mp4 --out in/clips/a.mp4 --overwrite", "is an input"),
        ("in taken.h5 --out o.h5", "not an image"),
        ("in tiny.png --out o", "tiny.png.*16 px"),
        ("in --out o.h5 --model itti", "not a saliency model"),
        ("in --out o.h5 --weight 2", "CHANNEL=N"),
        ("in --out o.h5 --channels depth", "'colour'"),
    ],
)
def test_mistakes_are_explained_and_leave_nothing(arguments, cause):
    Path("taken.h5").write_bytes(b"precious")
    Image.new("RGB", (8, 8)).save("tiny.png")
    before = {path: path.stat().st_size for path in Path().rglob("*")}
    with pytest.raises(GazerigError, match=cause):
        run(*arguments.split())
    assert {path: path.stat().st_size for path in Path().rglob("*")} == before


def test_a_new_process_compiles_nothing_and_gives_the_same_bits(tmp_path, monkeypatch):
    warm_up()
    monkeypatch.setenv("GAZERIG_CACHE", str(tmp_path / "cache"))
    command = (
        "-m",
        "gazerig",
        "saliency",
        "in/猫 1.png",
        "--model",
        "parkhurst2002",
        "--out",
        "o.h5",
    )
    done = subprocess.run([sys.executable, *command], capture_output=True, check=True)
    assert b"Compiling" not in done.stderr
    with h5py.File("o.h5") as file:
        assert np.array_equal(file["猫 1.png/saliency"], still_map(read_image(Path("in/猫 1.png"))))


def test_a_file_name_that_is_not_utf8_is_escaped_in_hdf5():
    maps = stimulus_maps(Path("in/猫 1.png"), PARKHURST_2002)
    write_hdf5(Path("maps.h5"), [("caf\udce9.png", maps)], scanpaths=False)
    with h5py.File("maps.h5") as file:
        assert list(file) == [r"caf\udce9.png"]
