import numba
import pytest

from gazerig.core.code_cache import CodeCache


def halved(value):
    return value / 2


def fresh(*sources):
    """As a new process would have it."""
    return CodeCache.attach(numba.njit(halved), sources)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    return tmp_path / "cache"


def test_code_is_kept_until_another_of_its_sources_changes(tmp_path):
    source, were_loaded = tmp_path / "constants.py", []
    for text in (b"A = 1", b"A = 1", b"A = 2"):
        source.write_bytes(text)
        function = fresh(source)
        assert function(3) == 1.5
        were_loaded.append(bool(function.stats.cache_hits))
    assert were_loaded == [False, True, False]


def test_code_that_another_process_saved_under_the_same_name_is_not_run(folder):
    fresh()(3.0)
    (index,) = folder.rglob("*.nbi")
    ours = index.read_bytes()
    index.unlink()  # the other had looked before ours was written
    fresh()(3)
    index.write_bytes(ours)
    assert fresh()(2.5) == 1.25


def test_with_no_folder_to_write_to_it_still_runs(folder):
    folder.touch()
    assert fresh()(3) == 1.5
