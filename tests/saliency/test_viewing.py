import numpy as np
import pytest
from clip_files import moving_square, write_clip
from hypothesis import given, settings
from hypothesis import strategies as st

from gazerig.core.errors import GazerigError
from gazerig.saliency import ITTI_2005, ClipViewing, VideoModel, stimulus_maps, with_blinks
from gazerig.saliency.whole_clip import clip_maps
from gazerig.stimuli.clips import probe_clip, rgb_frames

COUNT = 140
blinks = st.lists(st.tuples(st.integers(-3, COUNT), st.integers(1, 35)), max_size=3).map(
    lambda spans: {first + n for first, length in spans for n in range(length)}
)


@pytest.fixture(scope="module", params=[30, 60])
def clip(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "a.mp4"
    return probe_clip(write_clip(path, moving_square(COUNT), rate=request.param))


def seen(clip, blanked):
    with ClipViewing(clip.path) as viewing:
        return np.array([viewing.next_maps(n in blanked) for n in range(COUNT)])


def test_a_blink_is_black_frames(clip):
    blanked = {0, 9, *range(20, 70), COUNT - 1}
    model = VideoModel(96, 64, frame_interval_s=clip.frame_times_s[1])
    fed = [model.feed_all(rgb * (n not in blanked)) for n, rgb in enumerate(rgb_frames(clip))]
    assert np.array_equal(seen(clip, blanked), fed)
    assert fed[9][4].any() and not fed[9][1:4].any()


@settings(max_examples=5)
@given(observers=st.lists(blinks, min_size=2, max_size=3))
def test_recomputing_around_blinks_equals_watching_it_all(clip, observers):
    tolerance = 0 if clip.frame_times_s[1] > 0.03 else 1e-4
    for blanked, maps in zip(
        observers, with_blinks(stimulus_maps(clip.path), observers), strict=True
    ):
        assert abs(np.array(list(maps)) - seen(clip, blanked)).max() <= tolerance


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_change_no_bit(clip, threads):
    assert np.array_equal(list(clip_maps(clip, ITTI_2005, threads)), seen(clip, ()))


def test_reading_past_the_end_names_the_clip(tmp_path):
    viewing = ClipViewing(write_clip(tmp_path / "one.mp4", moving_square(1)))
    assert viewing.next_map(blanked=False).shape == viewing.map_shape == (4, 6)
    with pytest.raises(GazerigError, match=r"one\.mp4 has no more"):
        viewing.next_map(blanked=False)
