"""The preflight check: all that a run checks before it records, in one report."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gazerig.core.clock import Clock, VirtualClock
from gazerig.core.errors import GazerigError
from gazerig.core.parallel import core_count
from gazerig.core.scene import Media
from gazerig.runtime.findings import Finding, plan_findings
from gazerig.runtime.lab import sessions_folder
from gazerig.runtime.rigs import open_devices
from gazerig.runtime.study import Problems, Study, read_study, rig_alone
from gazerig.stimuli.clips import decoded_frames
from gazerig.stimuli.sound import has_sound, read_sound

__all__ = ["Finding", "check", "checked_study"]

_SOUND_HZ = 8000  # any rate shows that it decodes


def check(protocol: Path, rig: Path, stimuli: Path | None, mock: bool) -> list[Finding]:
    """Read the files and open the devices as a run would, and decode every clip to its end.

    A live check opens the participant's window, so a program with windows of its own runs
    `gazerig check --json` instead.
    """
    problems, findings = Problems(), []
    study = problems.attempt(lambda: read_study(protocol, rig, stimuli, mock))
    if study:
        if design := problems.attempt(lambda: study.design("P1", 0, "nobody")):
            findings += plan_findings(study, design, sessions_folder(protocol))
        findings += _decoding(study)
    if to_open := study or rig_alone(rig, mock):
        findings += _devices(to_open, problems)
    lines = [line for problem in problems.found for line in problem.splitlines()]
    return findings + [Finding("problem", line) for line in lines]


def checked_study(protocol: Path, rig: Path, stimuli: Path | None, mock: bool) -> Study:
    """As `read_study`; but if a file is wrong, the devices' problems are named with it."""
    try:
        return read_study(protocol, rig, stimuli, mock)
    except GazerigError as error:
        problems = Problems()
        if to_open := rig_alone(rig, mock):
            _devices(to_open, problems)
        raise GazerigError("\n".join([str(error), *filter(None, problems.found)])) from None


def _devices(study: Study, problems: Problems) -> list[Finding]:
    with open_devices(study, VirtualClock() if study.is_mock else Clock(), "", problems) as rig:
        facts = [Finding("ok", fact) for fact in rig.facts]
        return facts + [Finding("warning", warning) for warning in rig.warnings]


def _decoding(study: Study) -> Iterator[Finding]:
    def problem(clip: Media) -> str:
        path = study.stimulus_folder / clip.name
        try:
            whole = sum(not frame.is_corrupt for frame in decoded_frames(path))
            if clip.plays_sound:
                read_sound(path, _SOUND_HZ)
        except GazerigError as error:
            return str(error)
        damage = f"{path}: only {whole} of {clip.frame_count} frames decode. Encode it again."
        return damage * (whole < clip.frame_count)

    clips = [media for media in study.catalogue.values() if media.duration_s]
    with ThreadPoolExecutor(core_count()) as pool:
        found = [Finding("problem", text) for text in pool.map(problem, clips) if text]
    yield from found
    if tracks := sum(has_sound(study.stimulus_folder / clip.name) for clip in clips):
        state = "on" if study.protocol.has_sound_on else "off"
        yield Finding("ok", f"Sound is {state}; {tracks} of {len(clips)} clips have some.")
    if study.catalogue and not found:
        yield Finding("ok", "Every stimulus decodes.")
