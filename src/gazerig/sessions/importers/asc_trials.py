"""Trials, their variables and their stimuli, from the messages that SR's Data Viewer reads."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gazerig.core.grids import decode, read_bytes
from gazerig.core.screen import Screen
from gazerig.core.tables import Value, parse_value
from gazerig.sessions.importers.asc_calibration import NUMBER
from gazerig.sessions.importers.recording import Placement, Trial
from gazerig.stimuli.files import CLIP_SUFFIXES, IMAGE_SUFFIXES

_OFFSET = re.compile(r"([+-]?\d{1,9})\s+(\S.*)", re.DOTALL)
_IMAGE = re.compile(
    rf"!V IMGLOAD (?P<anchor>FILL|CENTER|TOP_LEFT) (?P<path>.+?)"
    rf"(?: (?P<x>{NUMBER}) (?P<y>{NUMBER})(?: (?P<w>{NUMBER}) (?P<h>{NUMBER}))?)?$"
)
_FRAME = re.compile(rf"!V VFRAME (?P<n>\d{{1,9}}) (?P<x>{NUMBER}) (?P<y>{NUMBER}) (?P<path>.+)")
_ONSET = re.compile(r"(SYNCTIME|DISPLAY[ _]ON)( |$)")
_CLEARED = re.compile(r"!V CLEAR|blank_screen$", re.IGNORECASE)
_SUFFIXES = tuple(IMAGE_SUFFIXES | CLIP_SUFFIXES)


class Message(NamedTuple):
    time_s: float
    text: str


class Shown(NamedTuple):
    """An image, or a run of one clip's frames."""

    onset_s: float
    offset_s: float
    stimulus: str
    placement: Placement | None
    frames: list[tuple[float, int]]  # when each appeared, and its number from 0


def message_at(time_s: float, text: str) -> Message:
    """A leading integer says how many milliseconds after its event a message was sent.

    >>> message_at(2.0, "-500 Target_display"), message_at(2.0, "17")
    (Message(time_s=2.5, text='Target_display'), Message(time_s=2.0, text='17'))
    """
    if match := _OFFSET.fullmatch(text):
        return Message(time_s - int(match[1]) / 1000, match[2])
    return Message(time_s, text)


def read_trials(
    messages: Sequence[Message],
    blocks_s: Sequence[tuple[float, float]],
    screen: Screen,
    folder: Path,
) -> Iterator[tuple[Trial, list[Shown]]]:
    """Each trial and all that it showed, the longest first. With no TRIALID, a block is a trial."""
    starts_s, ends_s = zip(*blocks_s, strict=True)
    for start_s, end_s, own in _spans(messages, blocks_s):
        variables = _variables(own)
        result = next((each for each in own if each.text.startswith("TRIAL_RESULT")), None)
        end_s = max(start_s, min(end_s, result.time_s if result else end_s))
        blocks = range(bisect_right(ends_s, start_s), bisect_left(starts_s, end_s))
        recorded_s = max(start_s, starts_s[blocks[0]]) if blocks else start_s
        offset_s = min(end_s, ends_s[blocks[-1]]) if blocks else end_s
        end_s = end_s if result else offset_s
        marks = (each.time_s for each in own if _ONSET.match(each.text))
        onset_s = next((time_s for time_s in marks if recorded_s <= time_s < offset_s), recorded_s)
        named = (str(value) for value in variables.values())
        trial = Trial(
            *(start_s, onset_s, offset_s, end_s),
            stimulus=next((name for name in named if name.lower().endswith(_SUFFIXES)), ""),
            outcome="interrupted" if result and "-" in result.text else "completed",
            variables=variables,
        )
        shown = _shown(_drawn(own, folder), trial, recorded_s, screen)
        if shown:
            main = shown[0]
            trial = replace(trial, onset_s=main.onset_s, offset_s=main.offset_s)
            trial = replace(trial, stimulus=main.stimulus, placement=main.placement)
        yield trial, shown


def _spans(
    messages: Sequence[Message], blocks_s: Sequence[tuple[float, float]]
) -> Iterator[tuple[float, float, Sequence[Message]]]:
    """When each trial begins, when it ends at the latest, and its messages."""
    firsts = [i for i, message in enumerate(messages) if message.text.split()[:1] == ["TRIALID"]]
    if not firsts:
        ordered = sorted(messages, key=lambda message: message.time_s)
        times_s = [message.time_s for message in ordered]
        edges = [0, *(bisect_left(times_s, start_s) for start_s, _ in blocks_s[1:]), len(ordered)]
        for i, (start_s, end_s) in enumerate(blocks_s):
            yield start_s, end_s, ordered[edges[i] : edges[i + 1]]
        return
    start_s = messages[firsts[0]].time_s
    for first, following in zip(firsts, [*firsts[1:], None], strict=True):
        if following is None:
            end_s = max(blocks_s[-1][1], *(message.time_s for message in messages[first:]))
        else:
            end_s = max(start_s, messages[following].time_s)
        yield start_s, end_s, messages[first:following]
        start_s = end_s


def _variables(messages: Sequence[Message]) -> dict[str, Value]:
    variables: dict[str, Value] = {}
    for _, text in messages:
        if match := re.match(r"(?:TRIALID|!V\s+TRIAL_VAR\s+(\S+))(?:\s+(.*)|$)", text):
            variables[match[1] or "trial_id"] = parse_value(match[2] or "")
    return variables


def _drawn(messages: Sequence[Message], folder: Path) -> list[Message]:
    """The messages in time order, with the commands of any draw list that is beside the file."""
    drawn = []
    for time_s, text in messages:
        drawn.append(Message(time_s, " ".join(text.split())))
        if match := re.fullmatch(r"!V\s+DRAW_LIST\s+([^\0]{1,200}\.(?:vcl|dlf))", text):
            name = match[1].replace("\\", "/")
            if not name.startswith("/") and (folder / name).is_file():
                for line in decode(read_bytes(folder / name)).splitlines():
                    command = message_at(time_s, " ".join(line.split()))
                    drawn.append(Message(command.time_s, f"!V {command.text.removeprefix('!V ')}"))
    return sorted(drawn, key=lambda message: message.time_s)


def _shown(drawn: list[Message], trial: Trial, recorded_s: float, screen: Screen) -> list[Shown]:
    shown: list[Shown] = []
    visible = 0  # the index of the first that is still on the screen
    for time_s, text in drawn:
        frame, image = _FRAME.match(text), _IMAGE.match(text)
        if frame and shown[visible:] and shown[-1].stimulus == frame["path"]:
            shown[-1].frames.append((time_s, int(frame["n"]) - 1))
            continue
        if not (frame or image or _CLEARED.match(text)):
            continue
        # What is announced before the recording starts appears at the trial's onset.
        at_s = min(trial.onset_s if time_s < recorded_s else time_s, trial.offset_s)
        if shown[visible:] and (at_s > shown[-1].onset_s or not (frame or image)):
            shown[visible:] = [each._replace(offset_s=at_s) for each in shown[visible:]]
            visible = len(shown)
        if frame:
            corner = Placement(float(frame["x"]), float(frame["y"]), share=0)
            frames = [(time_s, int(frame["n"]) - 1)]
            shown.append(Shown(at_s, trial.offset_s, frame["path"], corner, frames))
        elif image:
            shown.append(Shown(at_s, trial.offset_s, image["path"], _placement(image, screen), []))
    # Of those shown together, the last drawn lies on top.
    seen = [each for each in reversed(shown) if each.offset_s > each.onset_s] or shown[-1:]
    return sorted(seen, key=lambda each: each.onset_s - each.offset_s)


def _placement(image: re.Match[str], screen: Screen) -> Placement | None:
    if image["anchor"] == "FILL":
        return Placement(0, 0, share=0, size_px=screen.size_px) if screen.width_px else None
    if image["x"] is None:
        return None
    size_px = (float(image["w"] or 0), float(image["h"] or 0))
    share = 0.5 if image["anchor"] == "CENTER" else 0
    return Placement(
        float(image["x"]), float(image["y"]), share, size_px if min(size_px) > 0 else None
    )
