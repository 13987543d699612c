"""Maps from files: the cache, and a lab's own models."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from clip_files import moving_square, write_clip
from PIL import Image

from gazerig.core.errors import GazerigError
from gazerig.saliency import PARKHURST_2002, cache, load_model, many_maps, still_maps, stimulus_maps


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GAZERIG_CACHE", str(tmp_path / "cache"))
    return cache.cache_folder()


@pytest.fixture
def image(tmp_path):
    path = tmp_path / "stimuli/faces/a.png"
    path.parent.mkdir(parents=True)
    Image.fromarray(moving_square(1)[0]).save(path)
    return path


def test_the_key_is_content_and_settings_not_the_name(image, folder):
    stimulus_maps(image)
    (entry,) = folder.iterdir()
    np.save(entry, np.full((1, 6, 4, 6), 7, np.float32))
    image = image.rename(image.with_name("b.png"))
    assert (stimulus_maps(image).values == 7).all()
    assert stimulus_maps(image, PARKHURST_2002)["saliency"].max() == 100
    Image.fromarray(moving_square(9)[8]).save(image)
    assert not (stimulus_maps(image).values == 7).any()


def test_the_background_of_a_transparent_image_counts(tmp_path):
    rgba = np.zeros((64, 64, 4), np.uint8)
    rgba[20:30, 20:30] = 255
    Image.fromarray(rgba).save(tmp_path / "a.png")
    assert stimulus_maps(tmp_path / "a.png", background=(0, 0, 0)).values.any()
    assert not stimulus_maps(tmp_path / "a.png", background=(255, 255, 255)).values.any()


@pytest.mark.parametrize("kept_bytes", [0, 50, 200])
def test_a_damaged_entry_is_made_again(image, folder, kept_bytes):
    whole = stimulus_maps(image).values
    (entry,) = folder.iterdir()
    os.truncate(entry, kept_bytes)
    assert np.array_equal(stimulus_maps(image).values, whole)


def test_the_least_recently_used_entry_goes_first(monkeypatch, folder):
    monkeypatch.setenv("GAZERIG_CACHE_GB", "9e-6")
    a, b, c = map(cache.entry_path, "abc")
    for when_s, entry in enumerate((a, b)):
        cache.write_entry(entry, 1, [np.zeros(1000, np.float32)])
        os.utime(entry, (when_s, when_s))
    cache.read_entry(a)
    cache.write_entry(c, 1, [np.zeros(1000, np.float32)])
    assert set(folder.iterdir()) == {a, c}


def test_writers_and_trimmers_do_not_disturb_each_other(monkeypatch):
    monkeypatch.setenv("GAZERIG_CACHE_GB", "0")

    def write(_):
        return cache.write_entry(cache.entry_path("a"), 2, np.ones((2, 99), np.float32)).sum()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write, range(400))) == {198}


def test_an_interrupted_entry_leaves_nothing(folder):
    def frames():
        yield np.zeros(3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.write_entry(cache.entry_path("a"), 2, frames())
    assert not any(folder.iterdir())


def test_a_large_entry_reads_back_in_blocks():
    maps = np.random.default_rng(0).random((300, 6, 30, 40), np.float32)
    stored = cache.write_entry(cache.entry_path("a"), 300, maps)
    assert np.array_equal(np.concatenate(list(cache.in_blocks(stored))), maps)


def test_two_processes_share_one_entry(tmp_path, folder, monkeypatch):
    clip, frames = write_clip(tmp_path / "a.mp4", moving_square(30)), []
    both = list(many_maps([clip, clip], PARKHURST_2002, cores=2, on_frames=frames.append))
    assert (len(list(folder.iterdir())), sum(frames)) == (1, 60)
    monkeypatch.setenv("GAZERIG_CACHE", str(tmp_path / "other"))
    assert all(np.array_equal(m.values, stimulus_maps(clip, PARKHURST_2002).values) for m in both)


def test_pixels_find_their_cells(tmp_path):
    rgb = moving_square(1, 1280, 720)[0]
    Image.fromarray(rgb).save(tmp_path / "a.bmp")
    maps = stimulus_maps(tmp_path / "a.bmp", PARKHURST_2002)
    assert np.array_equal(maps.values[0], still_maps(rgb))
    rows, columns = maps.cells([0, 160, 1279], [31.9, 120, 719])
    assert (rows.tolist(), columns.tolist()) == ([0, 3, 21], [0, 5, 39])


def test_a_folder_of_maps(tmp_path, image):
    (tmp_path / "maps/faces").mkdir(parents=True)
    model = load_model("maps", relative_to=tmp_path)
    with pytest.raises(GazerigError, match=r"no map for a\.png"):
        stimulus_maps(image, model)
    Image.fromarray(np.array([[0, 60000]], np.uint16)).save(tmp_path / "maps/a.png")
    assert stimulus_maps(image, model)["saliency"].tolist() == [[[0, 60000]]]
    np.save(tmp_path / "maps/faces/a.npy", np.log([[[[0.25, 0.75]]]]))
    maps = stimulus_maps(image, model)
    assert maps["saliency"].ravel() == pytest.approx([0.25, 0.75])
    assert maps.cell_size_px == (48, 64)


@pytest.mark.parametrize(
    ("returned", "cause"),
    [("[[1, 2]]", None), ("[1, 2]", "shape"), ("[[1, -2]]", "negative"), ("[[None]]", "missing")],
)
def test_a_python_class(tmp_path, image, returned, cause):
    source = f"class Ours:\n    def maps(self, stimulus):\n        return {returned}\n"
    (tmp_path / "lab.py").write_text(source, encoding="utf-8")
    model = load_model("lab.py:Ours", relative_to=tmp_path)
    if cause:
        with pytest.raises(GazerigError, match=cause):
            stimulus_maps(image, model)
    else:
        assert stimulus_maps(image, model).values.tolist() == [[[[1, 2]]]]
