"""Replay below the window: the frames really shown, and the video."""

import shutil

import av
import numpy as np
import pytest
from clip_files import write_clip
from labs import gazerig as command
from labs import numbered_frame
from PIL import Image

import gazerig
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Box, Text
from gazerig.core.screen import Screen
from gazerig.render.moment import Moment, draw_moment
from gazerig.render.pictures import ClipFrames
from gazerig.runtime.playback.recording import Recording
from gazerig.runtime.playback.trial import Layers, TrialReplay, layers_named, other_observers
from gazerig.runtime.playback.video import write_video
from gazerig.sessions.stimulus_files import StimulusFinder

BARE = Layers(gaze=False)


def number_in(rgb):
    bars = rgb[rgb.shape[0] // 2, rgb.shape[1] // 16 :: rgb.shape[1] // 8, 1] > 127
    return int(bars @ (1 << np.arange(8)))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.mpg", "mpeg1video"), ("a.avi", "mpeg4")],
)
def test_any_frame_of_a_clip_is_found_in_any_order(tmp_path, monkeypatch, name, codec):
    monkeypatch.setattr("gazerig.render.pictures._KEPT_BYTES", 0)
    clip = write_clip(tmp_path / name, map(numbered_frame, range(120)), codec, g="12", bf="2")
    frames, order = ClipFrames(clip), np.random.default_rng(0).permutation(120).tolist()
    assert [number_in(frames.rgb(n, (64, 48))) for n in order] == order


def test_a_clip_that_is_slow_to_seek_is_scrubbed_from_stills(tmp_path, monkeypatch):
    monkeypatch.setattr("gazerig.render.pictures._QUICK_SEEK_PX", 0)
    tinted = [numbered_frame(n) * np.uint8([0, 1, 0]) | np.uint8([200, 0, 0]) for n in range(60)]
    frames = ClipFrames(clip := write_clip(tmp_path / "a.mp4", tinted, "libx264"))
    frames.make_stills(lambda: True)
    clip.unlink()
    assert [number_in(frames.rgb(n, (64, 48))) for n in (50, 7, 33)] == [50, 7, 33]
    assert frames.rgb(2, (64, 48))[24, 60].tolist() == pytest.approx([200, 0, 0], abs=8)


def test_shapes_and_text_are_drawn_where_the_scene_puts_them():
    screen = Screen(width_px=400, height_px=300, px_per_deg=10)
    items = Box((100, 50), 4, 2, color="red"), Text("Größe", (300, 200), 2, color="blue")
    rgb = draw_moment(Moment(screen, "black", items), None, scale=2)
    rows, columns = np.nonzero(rgb[..., 0])
    edges = columns.min(), columns.max(), rows.min(), rows.max()
    assert edges == pytest.approx((160, 239, 80, 119), abs=1)
    assert np.mean(np.nonzero(rgb[..., 2]), axis=1) == pytest.approx((400, 600), abs=8)


def test_the_video_has_each_flip_at_its_time_with_the_frame_that_it_showed(recorded, tmp_path):
    session, out = recorded.sessions[0], tmp_path / "out.mp4"
    result = command("replay", session.path, "--video", out, "--trial", 2, "--layer", "none")
    assert result.returncode == 0, result.stderr
    flips = session.frames.query("trial == 2")
    assert flips.missed.sum() > 0
    with av.open(out) as video:
        seen = [(f.time, number_in(f.to_ndarray(format="rgb24"))) for f in video.decode(video=0)]
    times_s, numbers = zip(*seen, strict=True)
    assert list(numbers) == list(flips.stimulus_frame)
    assert times_s == pytest.approx(list(flips.time_s - flips.time_s.iloc[0]), abs=1e-4)


def test_gaze_is_ringed_where_the_observer_really_looked(recorded):
    session = recorded.sessions[0]
    trial = TrialReplay(Recording(session, StimulusFinder()), 1)
    onset_s, offset_s, *_ = trial.track.fixations[np.diff(trial.track.fixations[:, :2]).argmax()]
    time_s, truth = (onset_s + offset_s) / 2, session.table("true_gaze")
    true_px = [np.interp(trial.zero_s + time_s, truth.time_s, truth[c]) for c in ("x_px", "y_px")]
    assert trial.moment(time_s, Layers()).trails[0][-1] == pytest.approx(true_px, abs=25)


def test_a_moved_stimulus_is_found_by_hash_and_a_changed_one_is_reported(recorded, tmp_path):
    session = recorded.sessions[0]
    info = session.info.model_copy(update={"stimulus_folder": str(tmp_path / "old")})
    session = type(session)(session.path, info)
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
    write_clip(tmp_path / "old" / "clip001.mp4", [numbered_frame(99)] * 45)
    shutil.copy(recorded.stimuli / "clip001.mp4", tmp_path / "new" / "renamed.mp4")

    changed = Recording(session, StimulusFinder())
    assert TrialReplay(changed, 1).problems == ["clip001.mp4 has changed since it was shown."]
    assert TrialReplay(changed, 2).problems == ["clip002.mp4 was not found."]
    with pytest.raises(GazerigError, match=r"(?s)--stimuli.*clip001.mp4: changed"):
        write_video(changed, [1], BARE, tmp_path / "out.mp4")
    assert not list(tmp_path.glob("*out*"))

    moved = Recording(session, StimulusFinder(tmp_path / "new"))
    moment = TrialReplay(moved, 1).moment(0.51, BARE)
    assert number_in(draw_moment(moment, moved.pictures)) == 15


def test_a_video_overwrites_nothing_and_names_a_wrong_trial_or_layer(recorded, tmp_path):
    recording, out = Recording(recorded.sessions[0], StimulusFinder()), tmp_path / "out.mp4"
    with pytest.raises(GazerigError, match="no trial 7"):
        write_video(recording, [7], BARE, out)
    with pytest.raises(GazerigError, match='Did you mean "colour"'):
        layers_named(["color"])
    out.write_bytes(b"mine")
    with pytest.raises(GazerigError, match="already there"):
        write_video(recording, [1], BARE, out)
    assert out.read_bytes() == b"mine"


def test_imported_fixations_replay_with_their_other_observers(tmp_path):
    Image.new("RGB", (200, 100), "green").save(tmp_path / "a.png")
    (tmp_path / "fixations.csv").write_text(
        "participant,stimulus,x,y,duration_ms\n"
        "A,a.png,20,30,200\nA,a.png,150,60,400\nB,a.png,90,80,600\n"
    )
    out = tmp_path / "sessions"
    result = command("import", tmp_path / "fixations.csv", "--stimuli", tmp_path, "--out", out)
    assert result.returncode == 0, result.stderr
    sessions, finder = gazerig.load_all(out), StimulusFinder()
    trial = TrialReplay(recording := Recording(sessions[0], finder), 1)
    others = other_observers(trial, [session.path for session in sessions], finder)
    moment = trial.moment(0.4, Layers(scanpath=True, heat=True), list(others.values()))
    assert [trail[-1].tolist() for trail in moment.trails] == [[150, 60], [90, 80]]
    assert moment.scanpaths[0][0].tolist() == [[20, 30], [150, 60]]
    rgb = draw_moment(moment, recording.pictures)
    assert rgb.shape == (100, 200, 3) and rgb[2, 197].tolist() == [0, 128, 0]
