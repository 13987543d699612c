"""`gazerig import`."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gazerig.core.errors import GazerigError


def import_(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="EyeLink ASC, csv, tsv, xlsx or CRCNS files, or folders."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where to put the sessions.")],
    stimuli: Annotated[
        Path | None, Option(metavar="DIR", help="The folder, or a list, of what was shown.")
    ] = None,
    px_per_deg: Annotated[float | None, Option(metavar="N", help="Pixels per degree.")] = None,
    screen_px: Annotated[str | None, Option(metavar="WxH", help="The screen's pixels.")] = None,
    screen_cm: Annotated[str | None, Option(metavar="WxH", help="The screen's size.")] = None,
    distance_cm: Annotated[float | None, Option(metavar="N", help="From eye to screen.")] = None,
    stimulus_px: Annotated[
        str | None, Option(metavar="WxH", help="The stimuli's size on screen, if scaled.")
    ] = None,
    participant: Annotated[
        str | None, Option(metavar="ID", help="Whose files these are, if they do not say.")
    ] = None,
    names: Annotated[
        str | None,
        Option(metavar="PATTERN", help='How files are named, as in "{participant}_{stimulus}".'),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=HEADER",
            help="A table's column for x, y, time, onset, duration, offset, pupil, eye, valid, "
            "participant, trial, stimulus or class. Repeat it for each.",
        ),
    ] = None,
    time_unit: Annotated[
        str | None, Option(metavar="s|ms|us|ns", help="For headers that state no unit.")
    ] = None,
    rate_hz: Annotated[
        float | None, Option(metavar="N", help="Time a table's samples by this rate.")
    ] = None,
    gaze_unit: Annotated[
        str | None, Option(metavar="px|fraction|deg", help="The unit of a table's gaze.")
    ] = None,
    origin: Annotated[
        str | None,
        Option(
            metavar="PLACE",
            help="Of a table's gaze: top-left (the default), bottom-left, centre (y up) or "
            "centre-y-down.",
        ),
    ] = None,
    missing: Annotated[
        list[float] | None, Option(metavar="N", help="A further number that means no gaze.")
    ] = None,
) -> None:
    """Make sessions of recordings from other programs."""
    from gazerig.core.settings import validate_settings
    from gazerig.sessions.importers import ImportOptions, import_files

    given = {
        "stimuli": stimuli,
        "participant": participant,
        "names": names,
        "px_per_deg": px_per_deg,
        "screen_px": _size(screen_px, "--screen-px"),
        "screen_cm": _size(screen_cm, "--screen-cm"),
        "distance_cm": distance_cm,
        "stimulus_px": _size(stimulus_px, "--stimulus-px"),
        "columns": dict(map(_role_and_header, column or ())),
        "time_unit": time_unit,
        "rate_hz": rate_hz,
        "gaze_unit": gaze_unit,
        "origin": origin and origin.replace("center", "centre"),
        "missing": missing or (),
    }
    sessions = import_files(files, out, validate_settings(ImportOptions, given, "Options"))

    warned = defaultdict(list)
    for session in sessions:
        for warning in session.info.warnings:
            warned[warning].append(session.path.name)
    for warning, folders in warned.items():
        whose = folders[0] if len(folders) == 1 else f"{len(folders)} sessions"
        typer.echo(f"Warning ({whose}): {warning}", err=True)
    trials = sum(len(session.trials) for session in sessions)
    simulated = " (simulated)" if any(session.info.simulated for session in sessions) else ""
    typer.echo(f"Imported into {out}{simulated}. Sessions: {len(sessions)}. Trials: {trials}.")
    if not all(session.screen.has_degrees for session in sessions):
        typer.echo(
            "The viewing geometry is unknown. Whatever needs degrees will ask you to import "
            "again with --px-per-deg, or with --screen-px, --screen-cm and --distance-cm."
        )


def _size(text: str | None, option: str) -> list[str] | None:
    if text is None:
        return None
    if len(sides := re.split(r"\s*[xX\N{MULTIPLICATION SIGN}]\s*", text.strip())) != 2:
        raise GazerigError(f'{option}: write "{text}" as WIDTHxHEIGHT, such as 1024x768.')
    return sides


def _role_and_header(text: str) -> tuple[str, str]:
    role, equals, header = text.partition("=")
    if not equals:
        raise GazerigError(f'--column: write "{text}" as ROLE=HEADER, such as x=GazeX.')
    return role.strip().lower(), header.strip()
