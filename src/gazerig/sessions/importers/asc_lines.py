"""One pass over an EyeLink ASC file, sorting its lines by kind."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gazerig.core.errors import GazerigError
from gazerig.core.grids import decode, read_bytes
from gazerig.core.samples import Eye
from gazerig.sessions.importers.asc_samples import Block, split_lines
from gazerig.sessions.importers.asc_trials import Message, message_at

_EYES = {"LEFT": Eye.LEFT, "RIGHT": Eye.RIGHT, "L": Eye.LEFT, "R": Eye.RIGHT}
# What follows an event's eye, start, end and duration.
_EVENTS = {
    "EFIX": ("fixation", ("x_px", "y_px")),
    "ESACC": (
        "saccade",
        ("start_x_px", "start_y_px", "end_x_px", "end_y_px", "amplitude_deg", "peak_speed_deg_s"),
    ),
    "EBLINK": ("blink", ()),
}


@dataclass
class AscLines:
    header: dict[str, str] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    inputs: list[Message] = field(default_factory=list)  # the digital port and buttons
    calibration: list[Message] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)
    px_per_deg: list[float] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def open_block(self) -> Block | None:
        return self.blocks[-1] if self.blocks and self.blocks[-1].end_s is None else None


def read_lines(path: Path) -> AscLines:
    data, lines = read_bytes(path), AscLines()
    if not data[:3].isascii():  # a byte-order mark: an editor saved it
        data = decode(data).encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    stray = []
    for number, line in split_lines(_whole_lines(data, lines)):
        if isinstance(line, memoryview):
            if block := lines.open_block:
                block.runs.append((number, line))
            else:
                stray.append(number)
            continue
        text = (line.decode() if line.isascii() else decode(line)).strip()
        try:
            if text:
                _take(text, number, lines)
        except (ValueError, LookupError):
            raise GazerigError(
                f'{path}, line {number}: "{text[:80]}" is incomplete or garbled. '
                "Remove the line, or convert the EDF again."
            ) from None
    if not lines.blocks:
        raise GazerigError(
            f"{path} has no START line, so it holds no EyeLink recording. "
            "Convert the EDF again, with its events and messages."
        )
    if stray:
        lines.warnings.append(f"Line {stray[0]}: samples outside START and END were left out.")
    return lines


def _whole_lines(data: bytes, lines: AscLines) -> bytes:
    """The data with its last line ended or, if that was cut short, left out."""
    if data.endswith(b"\n"):
        return data
    *_, before, last = [b"", *data[-2000:].split(b"\n")]
    is_sample = last[:1].isdigit() and before[:1].isdigit() and len(last) >= len(before.strip())
    if is_sample or re.match(rb"(MSG|END)\s+[\d.]+\s+\S|\s*$", last):
        return data + b"\n"
    number = data.count(b"\n") + 1
    lines.warnings.append(f"Line {number}: the file ends in this line, which was left out.")
    return data[: -len(last)] + b"\n"


def _number(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(word)
    return number


def _take(text: str, number: int, lines: AscLines) -> None:
    words, block = text.split(), lines.open_block
    kind = words[0]
    if kind == "MSG":
        body = "".join(text.split(None, 2)[2:])
        lines.messages.append(message_at(_number(words[1]) / 1000, body))
        if body.startswith(("!CAL", "VALIDATE")):
            lines.calibration.append(lines.messages[-1])
    elif kind in _EVENTS:
        lines.events.append(_event(words, block))
    elif kind in ("INPUT", "BUTTON"):
        lines.inputs.append(Message(_number(words[1]) / 1000, " ".join([kind, *words[2:]])))
    elif kind == "START":
        lines.blocks.append(Block(number, _number(words[1]) / 1000, _eyes(words)))
    elif kind == "**":
        name, _, value = text[2:].partition(":")
        lines.header[name.strip()] = value.strip()
    elif kind.startswith(">>>"):
        lines.calibration.append(Message(math.nan, text))
    elif block:
        _describe(block, words, lines)


def _eyes(words: list[str]) -> tuple[Eye, ...]:
    return tuple(_EYES[name] for name in ("LEFT", "RIGHT") if name in words) or (Eye.UNKNOWN,)


def _describe(block: Block, words: list[str], lines: AscLines) -> None:
    kind = words[0]
    if kind == "END":
        block.end_s = _number(words[1]) / 1000
        in_pixels = "RES" in words and block.sample_unit == "GAZE"
        resolution = words[words.index("RES") + 1 :][:2] if in_pixels else []
        lines.px_per_deg += [_number(word) for word in resolution if word != "."]
    elif kind == "PRESCALER":
        block.prescaler = max(1, _number(words[1]))
    elif kind == "EVENTS":
        block.event_unit = words[1]
    elif kind == "SAMPLES":
        block.sample_unit = words[1]
        if _eyes(words) != (Eye.UNKNOWN,):
            block.eyes = _eyes(words)
    if kind in ("EVENTS", "SAMPLES") and "RATE" in words:
        block.rate_hz = abs(_number(words[words.index("RATE") + 1]))


def _event(words: list[str], block: Block | None) -> dict[str, Any]:
    kind, names = _EVENTS[words[0]]
    onset_ms = _number(words[2])
    event = {
        "eye": _EYES[words[1]],
        "kind": kind,
        "onset_s": onset_ms / 1000,
        "offset_s": (onset_ms + _number(words[4])) / 1000,
    }
    if block is None or block.event_unit == "GAZE":
        for name, word in zip(names, words[5 : 5 + len(names)], strict=True):
            scale = block.prescaler if block and name.endswith("_px") else 1
            event[name] = math.nan if word == "." else float(word) / scale
    return event
