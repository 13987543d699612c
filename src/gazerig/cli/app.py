"""The `gazerig` command."""

import sys

import typer

from gazerig.cli.export import export
from gazerig.cli.import_ import import_
from gazerig.cli.saliency import saliency
from gazerig.core.errors import GazerigError

app = typer.Typer(
    help="Run, replay and analyse eye-tracking experiments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("import")(import_)
app.command()(export)
app.command()(saliency)


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    """Run a command. What the user can mend is printed as a message, with exit status 1."""
    try:
        app(prog_name="gazerig")
    except GazerigError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}. Check the path, its rights and space.")
