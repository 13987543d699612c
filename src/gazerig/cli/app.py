"""The `gazerig` command."""

import io
import sys

import typer

from gazerig.cli.analyze import analyze
from gazerig.cli.check import check
from gazerig.cli.demo import demo
from gazerig.cli.export import export
from gazerig.cli.fetch import fetch
from gazerig.cli.gui import gui
from gazerig.cli.import_ import import_
from gazerig.cli.init import init
from gazerig.cli.listen import listen
from gazerig.cli.refit import refit
from gazerig.cli.replay import replay
from gazerig.cli.report import report
from gazerig.cli.run import run
from gazerig.cli.saliency import saliency
from gazerig.core.errors import GazerigError

_PATH_MISTAKES: dict[type[OSError], str] = {
    FileExistsError: "this is a file. Name a folder.",
    NotADirectoryError: "a part of this path is a file. Name a folder.",
    IsADirectoryError: "this is a folder. Name a file.",
}

app = typer.Typer(
    help="Run, replay and analyse eye-tracking experiments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo)
app.command()(init)
app.command()(check)
app.command()(run)
app.command()(listen)
app.command()(fetch)
app.command()(gui)
app.command()(replay)
app.command("import")(import_)
app.command()(report)
app.command()(analyze)
app.command()(refit)
app.command()(export)
app.command()(saliency)


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    """Run a command. What the user can mend is printed as a message, with exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="gazerig")
    except GazerigError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        usual = f"{error.strerror or error}. Check the path, its rights and space."
        sys.exit(f"Error: {where}{_PATH_MISTAKES.get(type(error), usual)}")
