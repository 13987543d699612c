"""The real PsychoPy window on Xvfb, judged by its pixels rather than by the log."""

import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from clip_files import write_clip
from labs import GAZERIG, Lab, needs_xvfb, on_xvfb, texts
from PIL import Image

import gazerig
from gazerig.runtime.verify import verify

pytestmark = needs_xvfb

PROBE = Path(__file__).with_name("window_probe.py")
SMALL = {
    "screen": {"width_px": 160, "height_px": 120},
    "tracker": {"kind": "mouse", "format": None, "rate_hz": None, "channels": None},
    "observer": None,
}
COLOURS = np.array([[[200, 30, 40], [20, 180, 60]], [[40, 60, 210], [235, 235, 235]]], np.uint8)


def quadrants(width, height):
    return COLOURS[np.arange(height) * 2 // height][:, np.arange(width) * 2 // width]


def probed(lab, paradigm, rig=SMALL, prefix=(), **environment):
    protocol, rig = lab.files(paradigm, {"order": {"shuffled": False}, "farewell": ""}, None, rig)
    arguments = ["run", protocol, "--rig", rig, "--participant", "P01", "--out", lab.out]
    command = on_xvfb(*prefix, sys.executable, PROBE, lab.folder / "seen.npz", *arguments)
    subprocess.run(command, env=os.environ | environment, check=True, timeout=200)
    (session,) = gazerig.load_all(lab.out)
    assert session.info.outcome == "completed", session.info.reason
    return session, np.load(lab.folder / "seen.npz")


def write_quadrants(path, size=(96, 64), codec="libx264", pix_fmt="yuv420p", turn=0, **tags):
    def prepare(stream):
        stream.pix_fmt, stream.bit_rate = pix_fmt, 4_000_000
        if turn:
            stream.set_display_rotation(90 * turn)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    rgb = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(quadrants(*size), -turn)))
    tagged = {f"dst_{name}": tags[name] for name in tags.keys() & {"colorspace", "color_range"}}
    frames = [rgb.reformat(format=pix_fmt, **tagged) for _ in range(4)]
    write_clip(path, frames, codec, prepare=prepare)


VIDEOS = {
    "mpeg1.mpg": {"codec": "mpeg1video"},
    "bt709.mp4": {"colorspace": 1},
    "full_range.mp4": {"color_range": 2, "colorspace": 5},
    "jpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "ten_bit.mkv": {"codec": "ffv1", "pix_fmt": "yuv422p10le"},
}


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    """One run over every kind of stimulus: each trial's row, and the pixels of its flips."""
    lab = Lab(tmp_path_factory.mktemp("gallery"))
    lab.clips(frames=30)
    for name, options in VIDEOS.items():
        write_quadrants(lab.stimuli / name, **options)
    write_quadrants(lab.stimuli / "odd.mkv", (97, 65), codec="ffv1")
    write_quadrants(lab.stimuli / "large.mp4", (640, 320))
    write_quadrants(lab.stimuli / "turned.mp4", (64, 96), turn=1)
    write_quadrants(lab.stimuli / "wide.mp4", (48, 64), sample_aspect_ratio=Fraction(2))
    lab.images(size=(61, 43))
    Image.fromarray(quadrants(1600, 1200)).save(lab.stimuli / "photo.jpg")
    paradigm = """
        yield from play(trial.stimulus, None if trial.stimulus.is_clip else 0.05)
        if trial.number == 1:
            shapes = Dot((40, 30), 4, color="red"), Box((120, 90), 6, 2, color="blue")
            yield Scene(*shapes, Text("MMM", (120, 30), 3), label="shapes")
            yield Scene(Surround((40, 90), 7, color="black"), label="window")
            for size in (10, 30):
                disc = {"size": size, "fillColor": "lime", "lineColor": None}
                yield Scene(PsychoPy("Rect", disc, (40, 30)), label=f"psychopy {size}")
    """
    session, seen = probed(lab, paradigm)
    return session, seen["pixels"], lab


def shown(gallery, name):
    session, pixels, _ = gallery
    trial = session.trials.set_index("stimulus").loc[name]
    flips = session.frames.query("trial == @trial.trial and stimulus_frame >= 0")
    left, top, width, height = trial[["left_px", "top_px", "width_px", "height_px"]].astype(int)
    return flips, pixels[flips.index, top : top + height, left : left + width]


def test_a_clips_frames_reach_the_screen_as_the_log_says(gallery):
    flips, pixels = shown(gallery, "clip001.mp4")
    seen = (pixels[:, 24, 4::8, 1] > 127) @ (1 << np.arange(8))
    assert seen.tolist() == flips["stimulus_frame"].tolist()
    assert sorted(set(seen)) == list(range(30))
    if not flips["missed"].any():  # a busy machine may miss one, which the log then shows
        assert seen.tolist() == np.repeat(range(30), 2).tolist()


@pytest.mark.parametrize(
    ("name", "size"),
    [
        *((name, (96, 64)) for name in (*VIDEOS, "wide.mp4")),
        ("odd.mkv", (97, 65)),
        ("large.mp4", (160, 80)),
        ("turned.mp4", (64, 96)),
        ("photo.jpg", (160, 120)),
    ],
)
def test_colours_sizes_and_orientation(gallery, name, size):
    rgb = shown(gallery, name)[1][-1]
    assert rgb.shape[1::-1] == size
    centres = rgb[size[1] // 4 :: size[1] // 2, size[0] // 4 :: size[0] // 2]
    assert np.abs(centres.astype(int) - COLOURS).max() <= 4


def test_an_image_is_shown_pixel_for_pixel(gallery):
    original = np.asarray(Image.open(gallery[2].stimuli / "image001.png"))
    assert np.array_equal(shown(gallery, "image001.png")[1][0], original)


def test_shapes_text_and_psychopy_stimuli_are_where_the_scene_says(gallery):
    session, pixels, _ = gallery
    ticks = session.table("scenes").drop_duplicates("label").set_index("label")["tick"]

    def extent(label, colour):
        rows, columns = np.nonzero((np.abs(pixels[ticks[label]] - np.array(colour)) < 40).all(2))
        return columns.mean() + 0.5, rows.mean() + 0.5, np.ptp(columns) + 1

    assert extent("shapes", (255, 0, 0)) == pytest.approx((40, 30, 22.4), abs=1)
    assert extent("shapes", (0, 0, 255)) == pytest.approx((120, 90, 33.6), abs=1)
    assert extent("shapes", (255, 255, 255))[:2] == pytest.approx((120, 30), abs=3)
    assert extent("window", (128, 128, 128)) == pytest.approx((40, 90, 39.2), abs=1.5)
    for size in (10, 30):
        assert extent(f"psychopy {size}", (0, 255, 0)) == pytest.approx((40, 30, size), abs=1)


def test_an_unlocked_display_is_paced_recorded_and_verifies(gallery):
    session, _, lab = gallery
    assert session.info.retrace_locked is False and "paced itself" in session.info.warnings[-1]
    assert session.frames["measured_s"].diff().median() == pytest.approx(1 / 60.27, rel=0.05)
    assert verify(session, lab.folder / "own.py").differences == []


def test_300_clips_leak_nothing(lab):
    lab.clips(count=300, frames=10, fps=240)
    fast = SMALL | {"display": {"refresh_hz": 500}}
    limit = ["bash", "-c", 'ulimit -n 128 && exec "$@"', "-"]
    _, seen = probed(lab, "yield from play(trial.stimulus)", fast, limit, PROBE_LOADS="1")
    early, late = (np.median(seen["loads"][part], axis=0) for part in (np.s_[15:25], np.s_[-10:]))
    assert len(seen["loads"]) == 300
    assert (late - early <= [1, 1, 20e6]).all()


@pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xdotool")
def test_real_keys_and_the_mouse(lab):
    paradigm = """
        import subprocess
        def user(words):
            return subprocess.Popen(["xdotool", *words.split()])
        def answered(key, words):  # the user starts only once the cross is up
            waiting = wait_for_key(CROSS, key, timeout_s=30)
            tick = yield next(waiting)
            user(words)
            try:
                while True:
                    tick = yield waiting.send(tick)
            except StopIteration as end:
                return end.value
        early = user("mousemove 400 300 key Return space space")
        while early.poll() is None:
            yield BLANK
        yield BLANK
        trial.record(first=(yield from answered("space", "sleep 0.2 keydown space")).reaction_s)
        trial.record(held=(yield from wait_for_key(CROSS, timeout_s=1)) is not None)
        x_px, y_px = trial.tick.gaze_px or trial.screen.centre_px
        yield from answered("click", "keyup space mousemove_relative 30 20 click 1")
        yield BLANK
        trial.record(moved_x=trial.tick.gaze_px[0] - x_px, moved_y=trial.tick.gaze_px[1] - y_px)
        user("key Escape")
        yield from show(BLANK, 30)
    """
    protocol, rig = lab.files(paradigm, rig=SMALL | {"screen": {"width_px": 640, "height_px": 480}})
    command = on_xvfb(
        *GAZERIG, "run", protocol, "--rig", rig, "--participant", "1", "--out", lab.out
    )
    assert subprocess.run(command, timeout=100).returncode == 1
    (session,) = gazerig.load_all(lab.out)
    trial = session.trials.iloc[0]
    assert session.info.reason == "Stopped with Escape."
    assert texts(session, "key") == ["return", "space", "space", "space", "click"]
    assert trial["first"] > 0.2 and not trial["held"]
    assert (trial["moved_x"], trial["moved_y"]) == (30, 20)
