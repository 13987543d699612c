"""Output that appears whole or not at all."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gazerig.core.errors import GazerigError


@contextmanager
def staging(out: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """A folder to write in, whose files then move to the same places below `out`.

    They replace those of their names, and the `obsolete` ones go. On any failure, none does.
    """
    out = out.absolute()
    beside = next((folder for folder in (out, *out.parents) if folder.exists()), out)
    # Not tempfile's: on Windows, files made in its folders stay closed to other users.
    scratch = beside / f".partial-{uuid.uuid4().hex[:8]}"
    new, old = scratch / "new", scratch / "old"
    new.mkdir(parents=True)
    try:
        yield new
        names = files_below(new)
        with ExitStack() as undo:
            for name in sorted({*names, *obsolete}):
                if (out / name).is_file():
                    _move(out / name, old / name, undo)
            for name in names:
                _move(new / name, out / name, undo)
            undo.pop_all()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def files_below(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(target)
    except PermissionError:  # Windows moves no file that a spreadsheet or a viewer has open
        raise GazerigError(
            f"{source} cannot be moved, so nothing was written. Close any program that has it "
            "open, or choose another --out."
        ) from None
    undo.callback(target.rename, source)
