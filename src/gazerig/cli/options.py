"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProtocolFile = Annotated[Path, typer.Argument(metavar="PROTOCOL", help="A file in experiment/.")]
RigFile = Annotated[Path, typer.Option("--rig", help="A file in hardware/.")]
StimulusSource = Annotated[
    Path | None, typer.Option("--stimuli", help="A folder or a list, in place of the protocol's.")
]
Mock = Annotated[
    bool, typer.Option("--mock", help="No window or hardware: a simulated observer, at full speed.")
]
