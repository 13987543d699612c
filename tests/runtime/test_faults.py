"""Faults of the link, the disk and the workers, on a mock rig."""

import errno
import multiprocessing

import numpy as np
import pytest
from labs import gaze_error_deg, once, texts, wait_until

from gazerig.runtime.verify import verify
from gazerig.sessions.journal import JournalWriter
from gazerig.sessions.records import Recorder

LOOK_AROUND = "yield from show(BLANK, 5)"
THRICE = {"conditions": {"n": [1, 2, 3]}}


def test_a_lost_link_raises_the_alarm_marks_the_gap_and_is_followed_by_a_check(lab):
    loss = {"at_s": 5.0, "duration_s": 3.0}
    session = lab.run(LOOK_AROUND, THRICE, rig={"faults": {"link_losses": [loss]}})
    lost_s = session.frames["time_s"][0] + 5
    link = session.messages.query("kind == 'link'")
    assert link["text"].tolist() == ["lost", "restored"]
    assert 0 < link["time_s"].iloc[0] - lost_s < 0.5
    assert any("ALARM" in line for line in lab.said)
    gap = session.samples.query("missing == 'link lost'")
    assert len(gap) == pytest.approx(720, abs=1) and gap["x_px"].isna().all()
    assert gap["time_s"].between(lost_s, lost_s + 3).all()
    assert session.trials["link_lost"].tolist() == [True, False, False]
    assert session.table("drift_checks")["time_s"].item() < session.trials["start_s"][1]
    assert gaze_error_deg(session).mean() < 0.4
    assert verify(session, lab.folder / "own.py").differences == []


@pytest.mark.parametrize("form", ["binary", "ascii"])
def test_bursts_and_damaged_bytes_leave_values_and_times_right(lab, form):
    faults = {"burst_s": 0.016, "stray_bytes_per_min": 60, "lost_bytes_per_min": 60}
    session = lab.run(LOOK_AROUND, THRICE, rig={"faults": faults, "tracker": {"format": form}})
    samples, true_s = session.samples, session.table("true_gaze")["time_s"].to_numpy()
    assert 10 < (samples["missing"] == "link lost").sum() < 100
    assert np.abs(samples["time_s"] - true_s[: len(samples)]).max() < 5e-4
    assert np.quantile(gaze_error_deg(session), 0.999) < 1
    assert (samples["arrival_s"] - samples["time_s"]).max() > 0.012
    assert session.info.sample_times == "estimated"
    assert verify(session, lab.folder / "own.py").differences == []


def test_a_sleepy_participant_loses_more_gaze(lab):
    def blinking(sleepiness):
        rig = {"observer": {"blinks_per_min": 12}, "faults": {"sleepiness": sleepiness}}
        return (lab.run(LOOK_AROUND, THRICE, rig=rig).samples["pupil"] == 0).mean()

    assert blinking(0.6) > 3 * blinking(0)


def test_a_dead_saliency_worker_does_not_end_the_run(lab):
    def kill(shown):
        if shown.trial == 2 and shown.scene.frame == 10:
            for child in multiprocessing.active_children():
                if child.name == "saliency worker":
                    child.kill()

    lab.clips(count=3)
    session = lab.run(protocol={"saliency": {}}, script=kill)
    assert session.trials["outcome"].tolist() == ["completed"] * 3
    assert "saliency worker died" in texts(session, "warning")[0]
    assert len(session.online_maps(1).maps) == 30 and session.online_maps(3) is None
    assert verify(session).differences == []


def test_a_full_disk_ends_the_run_in_that_trial_with_the_reason_stored(lab, monkeypatch):
    is_full, refused, write = [], [], JournalWriter.flush

    def write_unless_full(journal):
        if is_full and journal._reserve.exists():
            refused.append(journal)
            raise OSError(errno.ENOSPC, "No space left on device")
        write(journal)

    def fill(shown):
        if shown.trial == 2:
            is_full.append(True)
            wait_until(lambda: refused and refused[0]._failure)  # the writer lives in real time

    monkeypatch.setattr(JournalWriter, "flush", write_unless_full)
    session = lab.run(LOOK_AROUND, THRICE, script=fill)
    assert session.info.outcome == "failed" and "No space left" in session.info.reason
    assert session.trials["outcome"].tolist() == ["completed", "interrupted"]


def test_samples_that_were_received_but_not_written_are_noticed(lab, monkeypatch):
    def drop_in_trial_two(recorder, samples, write=Recorder.samples):
        if recorder.trial == 2:
            recorder.sample_count += len(samples)
        else:
            write(recorder, samples)

    monkeypatch.setattr(Recorder, "samples", drop_in_trial_two)
    info = lab.run(LOOK_AROUND, THRICE).info
    assert info.outcome == "failed" and "were received, but" in info.reason


def test_stopping_keeps_the_finished_trials(lab):
    session = lab.run(LOOK_AROUND, THRICE, script=once(lambda shown: shown.trial == 3, "stop"))
    assert (session.info.outcome, session.info.reason) == ("stopped", "Stopped by the operator.")
    assert session.trials["outcome"].tolist() == ["completed", "completed", "interrupted"]
    assert verify(session, lab.folder / "own.py").differences == []
