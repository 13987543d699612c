"""`gazerig refit`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gazerig.cli.report import Sessions
from gazerig.core.errors import GazerigError


def refit(
    sessions: Sessions,
    method: Annotated[
        str | None, Option(metavar="affine_spline|polynomial", help="Another fit.")
    ] = None,
    spline_share: Annotated[
        float | None, Option(metavar="0..1", help="How much of the spline to add.")
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        Option(
            metavar="[CALIBRATION:]POINT",
            help="A point not to use, counted by rows from the top left. Can be repeated.",
        ),
    ] = None,
    procedure: Annotated[
        Path | None, Option(metavar="FILE", help="Take the fit and limits from this procedure.")
    ] = None,
) -> None:
    """Fit calibrations again, as a new session inside each session's folder."""
    from gazerig.calibration.procedure import Procedure
    from gazerig.core.settings import read_settings
    from gazerig.sessions import refit as refitting
    from gazerig.sessions.session import load_all

    left_out = [refitting.LeftOut(*_point(text)) for text in leave_out or ()]
    other = read_settings(Procedure, procedure) if procedure else None
    found = load_all(*sessions)
    for session in found:  # all of them, before anything is written
        refitting.check_refit(session, method, spline_share, left_out, other)
    for session in found:
        new = refitting.refit(
            session, method=method, spline_share=spline_share, leave_out=left_out, procedure=other
        )
        typer.echo(f"{new.path}{' (simulated)' if new.info.simulated else ''}")
        pairs = zip(session.calibrations.itertuples(), new.calibrations.itertuples(), strict=True)
        in_use = refitting.calibrations_in_use(session)
        for was, now in pairs:
            if now.calibration in in_use:
                verdict = "" if now.passed else f". Failed: {now.reason}"
                typer.echo(
                    f"  Calibration {now.calibration}: "
                    f"residuals {_change(was.rms_deg, now.rms_deg)}, "
                    f"accuracy {_change(was.accuracy_deg, now.accuracy_deg)}{verdict}"
                )
    typer.echo("Name a refit to report on it or analyse it. Its parent folder gives the original.")


def _point(text: str) -> tuple[int, int | None]:
    if not (match := re.fullmatch(r"(?:(\d{1,9}):)?(\d{1,9})", text)):
        raise GazerigError(
            f'--leave-out "{text}" is not a point. Write 5 for point 5 of every calibration, or '
            "2:5 for that of calibration 2. Repeat the option for more points."
        )
    return int(match[2]), int(match[1]) if match[1] else None


def _change(was_deg: float, now_deg: float) -> str:
    return f"{was_deg:.2f} -> {now_deg:.2f} deg".replace("nan", "none")
