import pytest

from gazerig.core.errors import GazerigError
from gazerig.stimuli.files import file_sha256, find_stimuli


def test_finds_images_and_clips_in_order_and_skips_the_rest(tmp_path):
    wanted = ["a/10.PNG", "a/2.mpg", "a-b.jpg", "猫.mp4"]
    for name in [*wanted, "notes.txt", "._a.jpg", ".trash/x.png", "album.png/notes.txt"]:
        path = tmp_path / ".lab" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert find_stimuli(tmp_path / ".lab") == [tmp_path / ".lab" / name for name in wanted]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(GazerigError, match="nowhere"):
        find_stimuli(tmp_path / "nowhere")


def test_hash_is_the_standard_one(tmp_path):
    (tmp_path / "abc").write_bytes(b"abc")
    assert file_sha256(tmp_path / "abc").startswith("ba7816bf8f01cfea414140de5dae2223")
