"""Naming, repeating, resuming and verifying sessions."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pandas as pd
import pytest
from clip_files import moving_square, write_clip
from labs import once

import gazerig
from gazerig.core.errors import GazerigError
from gazerig.runtime.verify import verify
from gazerig.saliency import ClipViewing
from gazerig.sessions import folders


def test_no_run_overwrites_another_and_lookalikes_warn(lab):
    first = lab.run("yield CROSS", participant="007")
    stored = (first.path / "session.h5").read_bytes()
    later = [lab.run("yield CROSS", participant=who) for who in ("007", "7", "ab", "AB")]
    assert (first.path / "session.h5").read_bytes() == stored
    assert [session.info.participant for session in later] == ["007", "7", "ab", "AB"]
    warned = [any("already has" in w for w in session.info.warnings) for session in later]
    assert warned == [True, True, False, True]
    assert len(gazerig.load_all(lab.out)) == 5


@pytest.mark.parametrize("participant", ["", "a/b", "..", "a\\b", " P1", "x" * 41, "a\nb"])
def test_an_id_that_is_no_name_is_refused(lab, participant):
    with pytest.raises(GazerigError, match="cannot be a participant ID"):
        lab.run("yield CROSS", participant=participant)


@pytest.mark.parametrize("participant", ["Zoë 2", "参加者1", "प्रतिभागी", "P-01_b"])
def test_ids_in_any_script_are_taken(tmp_path, participant):
    folders.check_participant(participant)
    folder = folders.new_folder(tmp_path, participant, "study")
    assert folders.earlier_runs(tmp_path, "study") == [(participant, folder)]


def test_runs_started_at_once_get_folders_of_their_own(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: folders.new_folder(tmp_path, "P01", "study"), range(16)))
    assert len(set(made)) == 16


def test_the_same_seed_gives_the_same_session_and_its_maps_are_the_offline_ones(lab):
    write_clip(lab.stimuli / "clip001.mp4", moving_square(120))
    settings = {"protocol": {"saliency": {}}, "rig": {"observer": {"blinks_per_min": 40}}}
    one, again = (lab.run(**settings, seed=5) for _ in range(2))
    other = lab.run(rig=settings["rig"], seed=6)
    for name in ("samples", "frames", "trials", "messages", "calibration_points", "online_scores"):
        pd.testing.assert_frame_equal(one.table(name), again.table(name), check_exact=True)
    assert not one.samples["raw_x"][:500].equals(other.samples["raw_x"][:500])

    online = one.online_maps(1)
    assert online.stimulus_frame.tolist() == list(range(120)) and online.blanked.any()
    with ClipViewing(lab.stimuli / "clip001.mp4") as offline:
        assert np.array_equal(online.maps, [offline.next_map(shut) for shut in online.blanked])
    first_flips = one.frames.query("trial == 1 and stimulus_frame >= 0").index[::2]
    assert (online.tick - first_flips == 2).all()


@pytest.fixture
def stopped_in_clip_seven(lab):
    lab.clips(count=10, frames=10)
    return lab.run(script=once(lambda shown: shown.trial == 7 and shown.scene.frame == 4, "stop"))


def test_a_resumed_session_reads_as_one(lab, stopped_in_clip_seven):
    session = lab.run(resume=True, seed=None)
    trials = session.trials
    assert session.path == stopped_in_clip_seven.path and session.info.outcome == "completed"
    assert trials["stimulus"].tolist() == lab.run(participant="P02").trials["stimulus"].tolist()
    assert trials["outcome"].tolist() == ["completed"] * 6 + ["interrupted"] + ["completed"] * 3
    assert trials["calibration"].tolist() == [1] * 7 + [2] * 3
    assert session.frames["segment"].unique().tolist() == [1, 2]
    for table in (session.frames, session.samples):
        assert table["time_s"].is_monotonic_increasing
    assert verify(session).differences == []
    with pytest.raises(GazerigError, match="is complete"):
        lab.run(resume=True)


def test_a_trial_whose_stimulus_was_not_reached_is_run_on_resuming(lab):
    lab.clips(count=2, frames=5)
    lab.run(script=once(lambda shown: shown.trial == 2, "stop"))
    trials = lab.run(resume=True).trials
    assert trials[["planned", "viewing"]].to_numpy().tolist() == [[0, 1], [1, 1], [1, 1]]


def test_a_changed_study_is_not_resumed(lab, stopped_in_clip_seven):
    with pytest.raises(GazerigError, match=r"parameters\.cross_blink_s: was None, is 2"):
        lab.run(protocol={"parameters": {"cross_blink_s": 2}}, resume=True)
    assert gazerig.load(stopped_in_clip_seven.path).info.outcome == "stopped"


@pytest.mark.parametrize(
    ("dataset", "row", "named"),
    [
        ("samples/raw_x", -100, "samples"),
        ("samples/x_px", -100, "x_px"),
        ("frames/stimulus_frame", -100, "stimulus_frame"),
        ("trials/onset_s", 0, "onset_s"),
    ],
)
def test_verifying_finds_a_changed_value(lab, dataset, row, named):
    lab.clips()
    session = lab.run()
    with h5py.File(session.path / "session.h5", "r+") as file:
        file[dataset][row] += 1
    assert named in "".join(verify(gazerig.load(session.path)).differences)


def test_the_size_of_a_block_changes_no_sample(lab, monkeypatch):
    """Blocks begin within a loss, beside damaged packets, and after resuming."""
    faults = {"link_losses": [{"at_s": 5.0, "duration_s": 1.0}], "lost_bytes_per_min": 120}
    settings = "yield from show(BLANK, 3)", {"conditions": {"n": [1, 2]}}, None, {"faults": faults}
    lab.run(*settings, script=once(lambda shown: shown.trial == 1, "stop"))
    session = lab.run(*settings, resume=True)
    whole = session.samples
    assert (whole["tick"] < 0).sum() > 200 and session.frames["segment"].max() == 2
    (session.path / "session.h5").unlink()
    monkeypatch.setattr("gazerig.sessions.sample_table.MAX_CHUNK_ROWS", 97)
    pd.testing.assert_frame_equal(gazerig.load(session.path).samples, whole, check_exact=True)


def test_verifying_names_the_row_in_a_later_block(lab, monkeypatch):
    session = lab.run("yield CROSS")
    count = len(session.frames)
    monkeypatch.setattr("gazerig.runtime.verify._ROWS_AT_ONCE", count)  # frames fill one exactly
    with h5py.File(session.path / "session.h5", "r+") as file:
        file["samples/x_px"][2 * count] = -1
        for column in file["frames"].values():
            column.resize((count + 1,))
    differences = verify(gazerig.load(session.path), lab.folder / "own.py").differences
    assert sorted(line.split(": recorded")[0] for line in differences) == [
        f"frames: row {count} is on one side only.",
        f"samples, row {2 * count}, x_px",
    ]


def test_verifying_finds_a_changed_map_in_a_worker_process(lab, monkeypatch):
    lab.clips(count=2, frames=5)
    session = lab.run(protocol={"saliency": {}, "parameters": {"cross_blink_s": 0.1}})
    with h5py.File(session.path / "session.h5", "r+") as file:
        file["saliency/2/maps"][3] += 1
    monkeypatch.setattr("gazerig.runtime.verify._WORTH_SPAWNING_MAPS", 0)
    monkeypatch.setattr("gazerig.core.parallel.core_count", lambda: 2)
    assert verify(session).differences == ["The online maps of trial 2 differ from new ones."]


def test_verifying_finds_changed_code_and_runs_none_unasked(lab, tmp_path):
    session = lab.run("yield from show(CROSS, 0.5)")
    moved = gazerig.load(shutil.move(session.path, tmp_path / "theirs"))
    with pytest.raises(GazerigError, match="--paradigm"):
        verify(moved)
    lab.files("yield from show(CROSS, 0.6)")
    assert verify(moved, lab.folder / "own.py").differences
