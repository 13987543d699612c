"""`gazerig init`."""

from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a lab folder. Files that are already there are kept."""
    from gazerig.runtime.lab import init_lab

    kept = init_lab(folder)
    note = f" {len(kept)} files were already there, and are unchanged." if kept else ""
    typer.echo(f"The lab folder is {folder.resolve()}.{note}")
