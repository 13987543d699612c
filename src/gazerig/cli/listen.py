"""`gazerig listen`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.cli.options import RigFile
from gazerig.core.errors import GazerigError


def listen(
    rig: RigFile,
    port: Annotated[str | None, typer.Option(help="In place of the rig's.")] = None,
    seconds: Annotated[float, typer.Option(min=0.1, max=86_400)] = 10,
    out: Annotated[Path | None, typer.Option(help="Save the samples as CSV.")] = None,
    raw: Annotated[Path | None, typer.Option(help="Save the bytes as they came.")] = None,
) -> None:
    """Show an ISCAN's live signal and its rate."""
    from rich.live import Live

    from gazerig.core.settings import read_settings
    from gazerig.hardware.settings import RigSettings
    from gazerig.runtime.listen import listen

    settings = read_settings(RigSettings, rig)
    for path in filter(None, (out, raw)):
        if path.is_file() and path.stat().st_size:
            raise GazerigError(f"{path} exists. Choose another name, or delete it.")
        path.parent.mkdir(parents=True, exist_ok=True)
    with Live(transient=True) as line:
        heard = listen(settings, port, seconds, line.update)
    if raw and heard.raw_bytes:
        raw.write_bytes(heard.raw_bytes)
    if heard.problem:
        raise GazerigError(heard.problem)
    if out:
        heard.samples.to_csv(out, index=False)
    typer.echo(
        f"{len(heard.samples)} {'simulated ' * ('simulated' in heard.samples)}samples at "
        f"{heard.rate_hz:.1f} Hz; {heard.lost} lost, {heard.skipped_bytes} bytes skipped. "
        "Their times are estimated from their arrival."
    )
    for warning in heard.warnings:
        typer.echo(f"Warning: {warning}")
