"""`gazerig export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gazerig.cli.report import Sessions


def export(
    sessions: Sessions,
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    format: Annotated[str, Option(metavar="csv|bids", help="What to write.")] = "csv",
    dates: Annotated[bool, Option("--dates", help="Include when sessions were recorded.")] = False,
    notes: Annotated[bool, Option("--notes", help="Include the operator's notes.")] = False,
    task: Annotated[
        str, Option(metavar="NAME", help="The BIDS task label, in letters and digits.")
    ] = "viewing",
    eye: Annotated[
        str | None,
        Option(metavar="left|right|cyclopean", help="For BIDS, where a session does not say."),
    ] = None,
) -> None:
    """Write sessions as CSV files or as a BIDS data set."""
    from gazerig.analysis import export as exporting
    from gazerig.core.settings import validate_settings
    from gazerig.sessions.session import load_all

    given = {"format": format.lower(), "dates": dates, "notes": notes, "task": task, "eye": eye}
    options = validate_settings(exporting.ExportOptions, given, "Options")
    found = load_all(*sessions)
    for warning in exporting.export(found, out, options):
        typer.echo(f"Warning: {warning}", err=True)
    simulated = " (simulated)" if any(session.info.simulated for session in found) else ""
    typer.echo(f"Exported to {out}{simulated}. Sessions: {len(found)}.")
