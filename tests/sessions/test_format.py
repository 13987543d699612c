"""The promise that a stored session opens in every later release. Never regenerate version_1.zip.

It is a mock run, and so simulated: two clips, stopped in the first and resumed.
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from labs import gaze_error_deg, held

import gazerig


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    shutil.unpack_archive(
        Path(__file__).with_name("version_1.zip"), folder := tmp_path_factory.mktemp("v1")
    )
    return folder / "version_1"


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "session")


@pytest.mark.parametrize("from_journal", [False, True])
def test_a_version_1_session_opens_whole(original, copy, from_journal):
    if from_journal:
        (copy / "session.h5").unlink()
    session = gazerig.load(copy)
    assert (session.info.participant, session.info.outcome) == ("P01", "completed")
    assert session.info.simulated and session.screen.size_px == (640, 480)
    assert session.trials["outcome"].tolist() == ["interrupted", "completed"]
    assert held(session, 2) == dict.fromkeys(range(12), 2)
    assert session.online_maps(2).maps.shape == (12, 3, 4)
    assert gaze_error_deg(session).mean() < 0.6 and "fixation" in set(session.events["kind"])
    with h5py.File(original / "session.h5") as stored:
        for name in stored.keys() - {"info", "saliency"}:
            table = session.table(name)
            for column, values in stored[name].items():
                assert len(table[column]) == len(values)
                if values.dtype.kind == "f":
                    assert np.allclose(table[column], values, rtol=0, atol=1e-6, equal_nan=True)


def test_plain_h5py_finds_units_and_labels(original):
    with h5py.File(original / "session.h5") as file:
        assert file.attrs["format_version"] == 1 and "top left" in file.attrs["coordinates"]
        assert [file[f"samples/{c}"].attrs["unit"] for c in ("time_s", "x_px")] == ["s", "px"]
        assert file["samples/missing"].attrs["labels"][1] == "blink"


def test_a_newer_version_is_refused(copy):
    with h5py.File(copy / "session.h5", "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(gazerig.GazerigError, match=r"version 2.*Upgrade"):
        gazerig.load(copy)


def test_a_missing_column_is_refused(copy):
    with h5py.File(copy / "session.h5", "r+") as file:
        del file["samples/x_px"]
    with pytest.raises(gazerig.GazerigError, match=r"damaged.*x_px"):
        print(gazerig.load(copy).samples)


def test_a_damaged_column_is_refused_rather_than_read(copy):
    with h5py.File(copy / "session.h5") as file:
        offset = file["samples/x_px"].id.get_chunk_info(0).byte_offset
    with (copy / "session.h5").open("r+b") as file:
        file.seek(offset + 100)
        file.write(b"damage")
    with pytest.raises(gazerig.GazerigError, match="damaged"):
        print(gazerig.load(copy).samples)


def test_a_damaged_description_is_refused(copy):
    with h5py.File(copy / "session.h5", "r+") as file:
        file["info"][()] = "{"
    with pytest.raises(gazerig.GazerigError, match=r"damaged.*description"):
        gazerig.load(copy)


def test_no_name_or_text_of_a_variable_keeps_a_session_from_being_stored(lab):
    variables = {"a/b": 1, ".": 2, "": 3, "file": "caf\udce9\0.png"}
    trial = lab.run(f"trial.record(**{variables!a})\nyield CROSS").trials.iloc[0]
    assert trial[["a\N{DIVISION SLASH}b", "_.", "_", "file"]].tolist() == [
        1,
        2,
        3,
        "caf?.png",
    ]
