"""A replay as an MP4 file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gazerig.core.arrays import Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.staging import staging
from gazerig.render.moment import draw_moment
from gazerig.render.mp4 import write_mp4
from gazerig.runtime.playback.recording import Recording
from gazerig.runtime.playback.trial import Layers, TrialReplay
from gazerig.sessions.stimulus_files import REMEDY


def write_video(recording: Recording, trials: Sequence[int], layers: Layers, out: Path) -> float:
    """Write trials end to end, a frame for each flip and at its time. Returns the seconds."""
    _refuse_what_cannot_work(recording, trials, out)
    pictures, rate_hz = _pictures(recording, trials, layers), recording.session.info.refresh_hz
    with staging(out.parent) as folder:
        return write_mp4(folder / out.name, pictures, rate_hz or 30)


def _refuse_what_cannot_work(recording: Recording, trials: Sequence[int], out: Path) -> None:
    if out.suffix.lower() != ".mp4":
        raise GazerigError(f"{out} would be an MP4 file. End its name with .mp4.")
    if out.exists():
        raise GazerigError(f"{out} is already there. Give another name, or remove it.")
    problems = []
    for number in trials:
        recording.only(number)
        if (row := recording.trials[number]).stimulus:
            found = recording.finder.find(recording.session, row.stimulus, row.stimulus_sha256)
            problems += [f"{row.stimulus}: {found.problem}"] if found.problem else []
    if problems:
        listed = "\n  ".join(list(dict.fromkeys(problems))[:10])
        raise GazerigError(f"Not every stimulus is as it was shown. {REMEDY}\n  {listed}")


def _pictures(
    recording: Recording, trials: Sequence[int], layers: Layers
) -> Iterator[tuple[float, Pixels]]:
    elapsed_s = 0.0
    for number in trials:
        trial = TrialReplay(recording, number)
        if trial.lacks_maps(layers):
            trial.compute_maps()
        if trial.maps and layers.map not in trial.maps.names:
            trial.maps[layers.map]  # refuses it, naming those that there are
        for time_s in trial.steps_s.tolist():
            rgb = draw_moment(trial.moment(time_s, layers), recording.pictures)
            yield elapsed_s + time_s - trial.start_s, rgb
        elapsed_s += trial.end_s - trial.start_s
