"""A session's folder: its name, its journals, and the lock that shows it to be running."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from gazerig.core.errors import GazerigError

JOURNALS = "journal"
_STAMP = r"_\d{8}-\d{6}(-\d+)?"
_MAX_ID_LENGTH = 40


def check_participant(participant: str) -> None:
    """Refuse an ID that cannot be part of a folder's name on every system."""
    letters = "".join(c for c in participant if not unicodedata.category(c).startswith("M"))
    if not re.fullmatch(r"\w([\w .-]*\w)?", letters) or len(participant) > _MAX_ID_LENGTH:
        raise GazerigError(
            f'"{participant}" cannot be a participant ID. Use 1 to {_MAX_ID_LENGTH} letters and '
            "digits, with spaces, points, - or _ only between them."
        )


def new_folder(parent: Path, participant: str, protocol: str) -> Path:
    """Make a folder that no other run has, or can get."""
    name = f"{participant}_{protocol}_{datetime.now():%Y%m%d-%H%M%S}"
    parent.mkdir(parents=True, exist_ok=True)
    folder = first_free(parent / (f"{name}-{n}" if n > 1 else name) for n in count(1))
    (folder / JOURNALS).mkdir()
    return folder


def first_free(candidates: Iterator[Path]) -> Path:
    """Make the first of these folders that does not exist. Making it is the test, so none race."""
    while True:
        with suppress(FileExistsError):
            (folder := next(candidates)).mkdir()
            return folder


def earlier_runs(parent: Path, protocol: str) -> list[tuple[str, Path]]:
    """The participant and folder of each run of a protocol, oldest first."""
    pattern = re.compile(rf"(.+)_{re.escape(protocol)}({_STAMP})")
    matches = [(pattern.fullmatch(path.name), path) for path in parent.glob("*/")]
    return [(who, path) for _, who, path in sorted((m[2], m[1], path) for m, path in matches if m)]


def is_lookalike(one: str, other: str) -> bool:
    """Whether two IDs may be one person's.

    >>> is_lookalike("P007", "p7"), is_lookalike("P10", "P1")
    (True, False)
    """
    a, b = (re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", text.casefold()) for text in (one, other))
    return a == b


def journals(folder: Path) -> list[Path]:
    """A journal for the first run and one for each resumption, in order."""
    return sorted((folder / JOURNALS).glob("[0-9]*.journal"))


def next_journal(folder: Path) -> Path:
    return folder / JOURNALS / f"{len(journals(folder)) + 1:03d}.journal"


class NothingToOpenError(GazerigError):
    """A session is still running, or never got as far as recording."""


@contextmanager
def hold(folder: Path, wait_s: float = 0.5) -> Iterator[None]:
    """Be the only process to write a session. The system frees the lock if this one dies."""
    lock = FileLock(folder / JOURNALS / "lock")
    try:
        lock.acquire(wait_s)
    except Timeout:
        raise NothingToOpenError(f"{folder} is still being recorded. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def is_running(folder: Path) -> bool:
    try:
        with hold(folder, wait_s=0):
            return False
    except NothingToOpenError:
        return True
