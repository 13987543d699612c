"""`gazerig gui`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.core.errors import GazerigError


def gui(
    session: Annotated[
        Path | None, typer.Argument(help="A session to attach to or replay, or a folder of them.")
    ] = None,
) -> None:
    """Open the experimenter's console."""
    open_console(session)


def open_console(session: Path | None, stimuli: Path | None = None) -> None:
    from gazerig.runtime.rigs import has_display

    if not has_display():
        raise GazerigError(
            "There is no display for the console. Run it on a desktop; "
            "`gazerig run --mock` and `gazerig replay --video` need none."
        )
    try:
        from gazerig.gui.app import main
    except ImportError as error:
        raise GazerigError(
            f"Qt cannot be loaded ({error}). Install the packages that docs/console.md lists."
        ) from None
    main(session, stimuli)
