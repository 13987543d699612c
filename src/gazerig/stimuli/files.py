"""Which files are stimuli, and how one is recognised again."""

import hashlib
from pathlib import Path

from gazerig.core.errors import GazerigError

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
CLIP_SUFFIXES = frozenset(
    {".avi", ".m1v", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}
)


def is_clip(path: Path | str) -> bool:
    """Whether the name is a clip's rather than an image's.

    >>> is_clip("clips/beverly01.MPG"), is_clip("fractal.png")
    (True, False)
    """
    return Path(path).suffix.lower() in CLIP_SUFFIXES


def find_stimuli(folder: Path) -> list[Path]:
    """Every image and clip below `folder` but hidden ones, in the same order on every system."""
    if not folder.is_dir():
        raise GazerigError(f"{folder} is not a folder. Check the path.")
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES | CLIP_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    return sorted(found, key=lambda path: path.parts)


def file_sha256(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
