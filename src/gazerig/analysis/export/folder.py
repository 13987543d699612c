"""An export's folder appears whole or not at all."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from gazerig.analysis.export.bids import write_bids
from gazerig.analysis.export.csv_files import write_csv
from gazerig.analysis.export.public import ExportOptions, PublicSession
from gazerig.core.errors import GazerigError
from gazerig.core.staging import staging
from gazerig.sessions.session import Session


def export(
    sessions: Sequence[Session], out: str | PathLike[str], options: ExportOptions | None = None
) -> list[str]:
    """Write sessions into a new or empty folder, and return any warnings."""
    options, out = options or ExportOptions(), Path(out).resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise GazerigError(
            f"{out} already exists and is not an empty folder. Choose another --out."
        )
    ordered = sorted(sessions, key=lambda session: session.info.started)
    public = [PublicSession(Session(each.path, each.info), options) for each in ordered]
    write = write_bids if options.format == "bids" else write_csv
    with staging(out) as folder:
        warnings = write(public, folder)
    return list(dict.fromkeys(warnings))
