"""What the preflight check says of a planned session, before any device is touched."""

import math
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from gazerig.core.scene import Picture
from gazerig.experiment.design import Design
from gazerig.experiment.director import placed_stimulus
from gazerig.runtime.study import Study
from gazerig.stimuli.cadence import describe_cadence
from gazerig.stimuli.prefetch import decoded_size_px

_MB = 1 << 20
_RUNNER_MB = 800  # the window, the workers and their libraries
_BETWEEN_TRIALS_S = 3.0
_SAMPLE_BYTES = 200  # in the journal and the session file together; as much again to convert it
_OTHER_BYTES_PER_S = 300_000  # flips and online maps
_NAMED = 3


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    text: str  # with its remedy, unless all is well


def plan_findings(study: Study, design: Design, out: Path) -> list[Finding]:
    """The stimuli on this screen, and what the session needs of this computer."""
    placed = [placed_stimulus(design, planned) for planned in design.plan]
    pictures = list(dict.fromkeys(filter(None, placed)))
    length_s = _length_s(study, design, placed)
    length = f"Trials: {len(design.plan)}, in about {math.ceil(length_s / 60)} min without breaks."
    return [
        *_sizes(pictures, design),
        *_misfits(pictures, study),
        Finding("ok", length),
        *_room(study, length_s, out),
    ]


def _sizes(pictures: list[Picture], design: Design) -> Iterator[Finding]:
    for description, count in Counter(_described(p, design) for p in pictures).items():
        if "never shown" in description:
            remedy = "Encode at a rate no higher than the screen's."
            yield Finding("warning", f"{count} x {description}. {remedy}")
        else:
            yield Finding("ok", f"{count} x {description}.")


def _described(picture: Picture, design: Design) -> str:
    media, (left, top, width, height) = picture.media, picture.rect
    x_px, y_px = picture.rect.centre_px
    width_deg, height_deg = design.screen.angle_deg(
        [(left, y_px), (x_px, top)], [(left + width, y_px), (x_px, top + height)]
    )
    size = (
        f"of {media.width_px}x{media.height_px} px, shown at {width:g}x{height:g} px "
        f"({width_deg:.1f} x {height_deg:.1f} deg)"
    )
    if not picture.is_clip:
        return f"image {size}"
    return f"clip {size}, {describe_cadence(media, design.refresh_hz)}"


def _misfits(pictures: list[Picture], study: Study) -> Iterator[Finding]:
    width_px, height_px = study.rig.screen.size_px
    cut, too_large = [], []
    for picture in pictures:
        left, top, width, height = picture.rect
        if min(left, top, width_px - left - width, height_px - top - height) < 0:
            cut.append(picture.media.name)
        frames = min(2, picture.media.frame_count)
        if frames * 3 * math.prod(decoded_size_px(picture)) > study.rig.display.decoded_mb * _MB:
            too_large.append(picture.media.name)
    if cut:
        remedy = "Change the size or position in the protocol or the list."
        yield Finding("warning", f"Partly off the screen: {_some(cut)}. {remedy}")
    if too_large:
        remedy = "Raise the rig's display.decoded_mb."
        yield Finding("problem", f"Too large to decode ahead: {_some(too_large)}. {remedy}")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
    return ", ".join(names[:_NAMED]) + more


def _length_s(study: Study, design: Design, placed: list[Picture | None]) -> float:
    """An estimate: a paradigm is code, and a participant sets the pace."""
    length_s = 0.0
    for planned, picture in zip(design.plan, placed, strict=True):
        given = study.paradigm.arguments(design.protocol.parameters, planned.variables, "")
        stated_s = given.get("duration_s") or given.get("image_s")
        clip_s = picture.media.duration_s if picture else None
        length_s += _BETWEEN_TRIALS_S + (clip_s or (stated_s if type(stated_s) is float else 0))
    targets, procedure = design.procedure.targets, design.procedure
    points = targets.columns * targets.rows + procedure.validation.points
    calibrations = design.needs_calibration * math.ceil(len(placed) / procedure.every_trials)
    return length_s + calibrations * points * (targets.cross_s + targets.target_s)


def _room(study: Study, length_s: float, out: Path) -> Iterator[Finding]:
    tracker = study.rig.tracker
    eyes = 1 + (getattr(tracker, "eyes", "") == "both")
    samples_mb = length_s * getattr(tracker, "rate_hz", 0) * eyes * _SAMPLE_BYTES / _MB
    disk_mb = 2 + samples_mb + length_s * _OTHER_BYTES_PER_S / _MB
    memory_mb = _RUNNER_MB + study.rig.display.decoded_mb + samples_mb
    existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    free_mb = shutil.disk_usage(existing).free / _MB
    text = f"The session needs about {disk_mb:,.0f} MB in {out}, which has {free_mb:,.0f} MB free."
    if free_mb > disk_mb:
        yield Finding("ok", text)
    else:
        yield Finding("problem", f"{text} Free some space, or record elsewhere with --out.")
    free_mb = psutil.virtual_memory().available / _MB
    text = f"The run needs about {memory_mb:,.0f} MB of memory, and {free_mb:,.0f} MB are free."
    if free_mb > memory_mb:
        yield Finding("ok", text)
    else:
        yield Finding("warning", f"{text} Close other programs, or lower display.decoded_mb.")
