import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from saliency.plain_model import plain_maps

from gazerig.core.errors import GazerigError
from gazerig.core.settings import validate_settings
from gazerig.saliency import (
    ITTI_2005,
    PARKHURST_2002,
    ModelSettings,
    VideoModel,
    still_map,
    still_maps,
)
from gazerig.saliency.settings import CHANNELS

BOTH = pytest.mark.parametrize("preset", [ITTI_2005, PARKHURST_2002], ids=lambda s: s.preset)


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def blotches(width, height, count=1, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (count, 9, 11, 3), np.uint8)
    grain = np.random.default_rng(seed).integers(0, 40, (count, height, width, 3), np.uint8)
    return np.array([cv2.resize(c, (width, height)) for c in coarse]) // 5 * 4 + grain


def test_stills_match_the_expected_maps_and_the_authors_program(shared):
    data = np.load(shared / "data/saliency/stills.npz")
    keys = "rgb", "saliency", "channels", "envision_channels"
    for rgb, saliency, channels, envision in zip(*(data[key] for key in keys), strict=True):
        maps = still_maps(rgb)
        assert maps[0] == pytest.approx(saliency, abs=0.5)
        assert min(map(correlation, maps, [saliency, *channels])) > 0.9999
        assert min(map(correlation, maps[1:], envision)) > 0.96


def test_video_matches_the_expected_maps(shared):
    data, model = np.load(shared / "data/saliency/video.npz"), VideoModel(640, 480)
    for rgb, saliency, channels in zip(
        data["rgb"], data["saliency"], data["channels"], strict=True
    ):
        for ours, expected in zip(model.feed_all(rgb), [saliency, *channels], strict=True):
            assert abs(ours - expected).max() <= 1e-3 * expected.max()


@settings(max_examples=10)
@given(
    size=st.tuples(st.integers(16, 300), st.integers(16, 300)),
    model=st.builds(
        ModelSettings,
        preset=st.sampled_from(["itti2005", "parkhurst2002"]),
        channels=st.just(CHANNELS) | st.sets(st.sampled_from(CHANNELS), min_size=1),
        normalisation=st.sampled_from(["maxnorm", "fancyone", "fancy"]),
        weights=st.dictionaries(st.sampled_from(CHANNELS), st.floats(0.1, 5)),
    ),
    interval_s=st.sampled_from([1 / 25, 1 / 60]),
)
@example((333, 257), ITTI_2005, 1 / 60)
@example((161, 519), ModelSettings(normalisation="fancy"), 1 / 30)
@example((639, 17), ModelSettings(normalisation="maxnorm"), 1 / 30)
def test_agrees_with_the_plain_statement(size, model, interval_s):
    frames, fast = blotches(*size, count=3), VideoModel(*size, model, interval_s)
    for rgb, expected in zip(frames, plain_maps(frames, model, interval_s), strict=True):
        maps = fast.feed_all(rgb)
        assert maps.shape == (1 + len(model.channels), size[1] // 16, size[0] // 16)
        for ours, plain in zip(maps, expected, strict=True):
            assert abs(ours - plain).max() <= 5e-3 * plain.max() + 1e-6


@pytest.mark.parametrize("normalisation", ["maxnorm", "fancyone", "fancy"])
@pytest.mark.parametrize("size", [(640, 480), (333, 517), (16, 16), (1001, 703)])
def test_uniform_frames_give_zero(size, normalisation):
    model = VideoModel(*size, ModelSettings(normalisation=normalisation))
    colours = [(255, 255, 255), (0, 0, 0), (128, 128, 128), (255, 0, 0), (3, 251, 254)]
    for colour in colours + np.random.default_rng(0).integers(0, 256, (10, 3)).tolist():
        assert not model.feed_all(np.full((*size[::-1], 3), colour, np.uint8)).any()


@pytest.mark.parametrize(("rate_hz", "repeats"), [(30, 1), (60, 20), (240, 120)])
def test_a_repeated_frame_has_no_flicker_or_motion(rate_hz, repeats):
    first, second = blotches(200, 150, count=2)
    model = VideoModel(200, 150, frame_interval_s=1 / rate_hz)
    assert not model.feed_all(first)[4:].any()
    assert not model.feed_all(first)[4:].any()
    assert model.feed_all(second)[4:].any(axis=(1, 2)).all()
    for _ in range(repeats):
        maps = model.feed_all(second)
    assert not maps[4:].any()


def test_a_spot_of_one_grey_level_is_not_taken_for_rounding():
    image = np.full((480, 640), 200, np.uint8)
    image[156:165, 316:325] = 201
    assert np.unravel_index(still_map(image).argmax(), (30, 40)) == (10, 20)


@BOTH
def test_wide_input_is_reduced_by_area(preset):
    rgb = blotches(640, 200)[0]
    doubled = rgb.repeat(2, 0).repeat(2, 1)
    assert np.array_equal(still_map(doubled, preset), still_map(rgb, preset))
    assert still_map(doubled, preset.model_copy(update={"max_width_px": 2000})).shape == (25, 80)


def test_views_and_read_only_arrays_are_taken():
    rgb = blotches(64, 48)[0]
    view = rgb[:, ::-1, ::-1]
    view.flags.writeable = False
    assert np.array_equal(still_map(view), still_map(view.copy()))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((15, 99, 3), np.uint8), "at least 16 px"),
        (np.zeros((32, 32, 3)), "float64"),
        (np.zeros((32, 32, 4), np.uint8), "uint8 RGB"),
        ("photo.png", "one image"),
    ],
)
def test_unfit_arrays_are_refused(image, cause):
    with pytest.raises(GazerigError, match=cause):
        still_map(image)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"channels": []}, "at least one channel"),
        ({"channels": ["motion"], "weights": {"motion": 0}}, "at least one channel"),
        ({"weights": {"color": 2}}, 'Did you mean "colour"'),
        ({"weights": {"colour": -1}}, "weights.colour"),
        ({"max_width_px": 8}, "max_width_px"),
    ],
)
def test_unfit_settings_are_refused(table, cause):
    with pytest.raises(GazerigError, match=cause):
        validate_settings(ModelSettings, table, "model.toml")
