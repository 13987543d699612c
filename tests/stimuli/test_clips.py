from fractions import Fraction

import av
import numpy as np
import pytest
from clip_files import moving_square, write_clip
from hypothesis import given, settings
from hypothesis import strategies as st

from gazerig.core.errors import GazerigError
from gazerig.stimuli.clips import decoded_frames, probe_clip, rgb_frames

NTSC_HZ = Fraction(30000, 1001)
KINDS = [
    ("a.mpg", "mpeg1video"),
    ("a.avi", "mpeg4"),
    ("b.avi", "h264"),
    ("a.mp4", "h264"),
    ("a.mkv", "h264"),
]


@pytest.mark.parametrize(("name", "codec"), KINDS)
@pytest.mark.parametrize("count", [1, 2, 40])
def test_steady_clips(tmp_path, name, codec, count):
    info = probe_clip(
        write_clip(tmp_path / name, moving_square(count), codec, NTSC_HZ, bf="2", qmax="2")
    )
    assert (info.width_px, info.height_px, info.frame_count) == (96, 64, count)
    assert info.frame_times_s == pytest.approx(np.arange(count) / float(NTSC_HZ))
    assert info.duration_s == pytest.approx(count / NTSC_HZ)
    lefts = [np.argmax(rgb[30, :, 0] > 150) for rgb in rgb_frames(info)]
    assert lefts == pytest.approx(2 * np.arange(count), abs=1)


@settings(max_examples=15)
@given(
    gaps_ms=st.lists(st.integers(10, 200), min_size=2, max_size=25),
    name=st.sampled_from(["a.mp4", "a.mkv"]),
)
def test_variable_rate_counts_from_the_first_frame(tmp_path_factory, gaps_ms, name):
    stamps_ms, path = np.cumsum(gaps_ms), tmp_path_factory.mktemp("clip") / name
    write_clip(path, moving_square(len(gaps_ms)), "h264", stamps_ms=stamps_ms.tolist())
    info = probe_clip(path)
    assert info.frame_times_s == pytest.approx((stamps_ms - stamps_ms[0]) / 1000, abs=1.1e-3)
    assert info.duration_s > info.frame_times_s[-1]


def test_odd_size(tmp_path):
    info = probe_clip(write_clip(tmp_path / "a.avi", moving_square(2, 97, 63)))
    assert next(rgb_frames(info)).shape == (63, 97, 3)


def test_wide_pixels_and_rotation(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    info = probe_clip(write_clip(tmp_path / "a.mp4", moving_square(1), "h264", prepare=prepare))
    assert (info.width_px, info.height_px, info.quarter_turns) == (64, 192, 1)
    # Turned counter-clockwise, the left edge becomes the bottom.
    assert next(rgb_frames(info))[-12, 30, 0] > 200


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize(("flip", "axis"), [("hflip", 1), ("vflip", 0)])
def test_a_clip_marked_as_mirrored_is_mirrored(tmp_path, turns, flip, axis):
    def first_frame(name, prepare):
        frames = np.zeros((1, 64, 96, 3), np.uint8)
        frames[:, :16, :32] = 255
        path = write_clip(tmp_path / name, frames, "h264", prepare=prepare)
        return next(rgb_frames(probe_clip(path)))

    plain = first_frame("a.mp4", lambda stream: None)
    marked = first_frame("b.mp4", lambda s: s.set_display_rotation(90 * turns, **{flip: True}))
    assert np.array_equal(marked, np.flip(np.rot90(plain, turns), axis))


@pytest.mark.parametrize(
    ("size", "matrix", "full", "red_blue_weights"),
    [
        ((64, 48), None, False, (0.299, 0.114)),
        ((1280, 16), None, False, (0.2126, 0.0722)),
        ((64, 48), 1, False, (0.2126, 0.0722)),
        ((1280, 16), 6, False, (0.299, 0.114)),
        ((64, 48), 1, True, (0.2126, 0.0722)),
        ((64, 48), 7, False, (0.212, 0.087)),
        ((1280, 16), 4, False, (0.30, 0.11)),
        ((64, 48), 9, False, (0.2627, 0.0593)),
    ],
)
def test_matrix_and_range(tmp_path, size, matrix, full, red_blue_weights):
    (kr, kb), rgb = red_blue_weights, np.array([40, 200, 90])
    luma = rgb @ (kr, 1 - kr - kb, kb)
    chroma = np.array([(rgb[2] - luma) / (2 - 2 * kb), (rgb[0] - luma) / (2 - 2 * kr)])
    yuv = (luma, *(128 + chroma)) if full else (16 + luma * 219 / 255, *(128 + chroma * 224 / 255))
    frame = av.VideoFrame(*size, "yuv420p")
    for plane, value in zip(frame.planes, yuv, strict=True):
        plane.update(bytes([round(value)]) * plane.buffer_size)

    def prepare(stream):
        stream.codec_context.colorspace = matrix or 2
        stream.codec_context.color_range = frame.color_range = 2 if full else 1

    info = probe_clip(write_clip(tmp_path / "a.mp4", [frame], "h264", prepare=prepare, qp="0"))
    for size_px in (None, (32, 8)):
        assert next(rgb_frames(info, size_px))[4, 4] == pytest.approx(rgb, abs=3)


def test_reducing_averages_areas(tmp_path):
    stripes = np.zeros((1, 64, 96, 3), np.uint8)
    stripes[:, :, ::4] = 240
    info = probe_clip(write_clip(tmp_path / "a.mp4", stripes, "h264", qp="0"))
    assert next(rgb_frames(info, (24, 16))) == pytest.approx(60, abs=3)


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_a_file_cut_short_is_refused(tmp_path, name, codec):
    noise = np.random.default_rng(0).integers(0, 256, (30, 64, 96, 3), np.uint8)
    whole = write_clip(tmp_path / name, noise, codec).read_bytes()
    for share in (0, 0.01, 0.3, 0.6, 0.9):
        (tmp_path / name).write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(GazerigError, match=f"{name} is cut short"):
            probe_clip(tmp_path / name)


def test_missing_file(tmp_path):
    with pytest.raises(GazerigError, match="was not found"):
        probe_clip(tmp_path / "a.mp4")


def test_a_real_clip_agrees_with_its_decoded_timestamps(shared):
    path = next((shared / "data/lund").rglob("triple_jump.avi"))
    times_s = np.array([frame.time for frame in decoded_frames(path)])
    assert probe_clip(path).frame_times_s == pytest.approx(times_s - times_s[0])
