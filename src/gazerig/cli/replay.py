"""`gazerig replay`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.cli.gui import open_console
from gazerig.core.errors import GazerigError


def replay(
    session: Annotated[Path, typer.Argument(help="A session, or a folder of them.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Check that the code decides as the recording did.")
    ] = False,
    paradigm: Annotated[
        Path | None, typer.Option(help="With --verify: the lab's own paradigm, which is then run.")
    ] = None,
    stimuli: Annotated[Path | None, typer.Option(help="Where the stimuli are now.")] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write the replay here, with no display.")
    ] = None,
    trial: Annotated[
        list[int] | None, typer.Option(metavar="N", help="With --video: only this one. Repeatable.")
    ] = None,
    layer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="With --video: gaze (the default), scanpath, heat, saliency, one of its channels, "
            "or none. Repeatable.",
        ),
    ] = None,
) -> None:
    """Replay a session: in the viewer, into a video, or to verify it."""
    if (trial or layer) and not video:
        raise GazerigError("--trial and --layer choose what a video shows. Add --video OUT.mp4.")
    if paradigm and not verify:
        raise GazerigError("A paradigm is run only to verify a session. Add --verify.")
    if verify:
        _verify(session, paradigm, stimuli)
    if video:
        _write_video(session, stimuli, trial or [], layer or ["gaze"], video)
    if not (verify or video):
        open_console(session, stimuli)


def _write_video(
    path: Path, stimuli: Path | None, trials: list[int], names: list[str], out: Path
) -> None:
    from gazerig.runtime.playback.recording import Recording
    from gazerig.runtime.playback.trial import layers_named
    from gazerig.runtime.playback.video import write_video
    from gazerig.sessions.session import load_all
    from gazerig.sessions.stimulus_files import StimulusFinder

    layers, sessions = layers_named(names), load_all(path)
    # A folder of sessions gives a video of each.
    for session in sessions:
        file = out.with_stem(f"{out.stem}-{session.path.name}") if len(sessions) > 1 else out
        recording = Recording(session, StimulusFinder(stimuli))
        seconds = write_video(recording, trials or list(recording.trials), layers, file)
        typer.echo(f"Wrote {file}: {seconds:.1f} s{' of simulated data' * session.info.simulated}.")


def _verify(path: Path, paradigm: Path | None, stimuli: Path | None) -> None:
    from gazerig.runtime.verify import verify
    from gazerig.sessions.session import load_all

    differences = []
    for session in load_all(path):
        found, info = verify(session, paradigm, stimuli), session.info
        differences += [f"{session.path}: {difference}" for difference in found.differences]
        if info.outcome != "completed":
            typer.echo(f"{session.path} {info.outcome}: {info.reason}")
        if not found.differences:
            typer.echo(
                f"{session.path}{' (simulated)' * info.simulated} verified: {found.flips:,} flips "
                f"replayed alike, and {found.maps:,} online maps computed again alike."
            )
        if found.maps_unchecked:
            typer.echo(f"{found.maps_unchecked:,} maps were not checked: give --stimuli.")
    if differences:
        raise GazerigError("\n".join(["The recording and the code disagree.", *differences]))
