"""The lab folder: the files that a lab edits."""

import shutil
from pathlib import Path

from gazerig.stimuli.generated import write_demo_stimuli

_PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the checkout's own lab folder.
SHIPPED = _PACKAGE / "lab" if (_PACKAGE / "lab").is_dir() else _PACKAGE.parents[1]
_PARTS = ("experiment/*.*", "stimuli/*.*", "calibration/*.*", "hardware/*.*", "analysis/*.*")


def init_lab(folder: Path) -> list[Path]:
    """Write the lab's files and the demo's stimuli, and return those that were already there."""
    kept = []
    for source in (file for part in (*_PARTS, "sessions/README.md") for file in SHIPPED.glob(part)):
        target = folder / source.relative_to(SHIPPED)
        if target.exists():
            kept.append(target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    write_demo_stimuli(folder / "stimuli" / "generated")
    return kept


def sessions_folder(protocol: Path) -> Path:
    """Where a protocol's sessions go by default: in its lab folder, or else below this one."""
    beside = protocol.parent / ".." / "sessions"
    return beside.resolve() if beside.is_dir() else Path("sessions")
