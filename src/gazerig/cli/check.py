"""`gazerig check`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from gazerig.cli.options import Mock, ProtocolFile, RigFile, StimulusSource


def check(
    protocol: ProtocolFile,
    rig: RigFile,
    stimuli: StimulusSource = None,
    mock: Mock = False,
    as_json: Annotated[
        bool, typer.Option("--json", help='Print one line: a list of {"level", "text"}.')
    ] = False,
) -> None:
    """Check a protocol, its stimuli and a rig, and name every problem."""
    from gazerig.runtime.check import check

    findings = check(protocol, rig, stimuli, mock)
    problems = sum(finding.level == "problem" for finding in findings)
    if as_json:
        typer.echo(json.dumps([asdict(finding) for finding in findings]))
    else:
        for level in ("ok", "warning", "problem"):
            for finding in (finding for finding in findings if finding.level == level):
                typer.echo(f"{level:8} {finding.text}")
        plural = "s" * (problems > 1)
        typer.echo(f"{problems} problem{plural} to mend." if problems else "Ready to run.")
    raise typer.Exit(bool(problems))
