import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and the emulated monitor, which is not part of the project."""
    folder = Path(os.environ.get("GAZERIG_SHARED", CHECKOUT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"needs the public recordings: set GAZERIG_SHARED (not found at {folder})")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of saliency maps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAZERIG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def lab(tmp_path):
    from labs import Lab

    return Lab(tmp_path / "läb 実験")
