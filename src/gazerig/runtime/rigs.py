"""Opening the devices of a mock or a live run, and closing them whatever happens."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gazerig.core.clock import Clock
from gazerig.core.devices import Display, Rig
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Scene, rgb_of
from gazerig.hardware import priority
from gazerig.hardware.mock_display import MockDisplay, Stalling
from gazerig.hardware.refresh import measure_refresh
from gazerig.runtime.online_saliency import SaliencyWorker
from gazerig.runtime.outputs import open_outputs
from gazerig.runtime.parts import Keeper, Part
from gazerig.runtime.study import Problems, Study
from gazerig.runtime.trackers import open_tracker
from gazerig.stimuli.prefetch import Prefetcher

if TYPE_CHECKING:
    from gazerig.hardware.window.display import Window


@dataclass
class OpenRig:
    """The devices, and what was found out about them."""

    refresh_hz: float
    retrace_locked: bool = True
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    keepers: list[Keeper] = field(default_factory=list)
    devices: Rig = field(init=False)  # only if there was no problem


@contextmanager
def open_rig(
    study: Study, clock: Clock, seed: str, problems: Problems | None = None
) -> Iterator[OpenRig]:
    """Every problem with the devices, and any given, is raised at once, before any recording."""
    problems = problems or Problems()
    with open_devices(study, clock, seed, problems) as rig:
        problems.raise_any()
        yield rig


@contextmanager
def open_devices(study: Study, clock: Clock, seed: str, problems: Problems) -> Iterator[OpenRig]:
    """Open all that can be opened, and add what cannot to `problems`."""
    rig = OpenRig(study.rig.display.refresh_hz)
    with ExitStack() as stack:
        saliency = _saliency(study, stack)
        open_display = (_mock_display if study.is_mock else _window)(study, clock, stack, problems)
        parts = list(open_outputs(study, clock, stack))
        if tracker := problems.attempt(lambda: open_tracker(study, clock, seed, stack)):
            parts.append(tracker)
        if saliency:
            problems.attempt(saliency.wait_until_started)
        screen = open_display(rig, parts)
        for part in parts:
            if (warnings := problems.attempt(part.check)) is not None:
                rig.facts.append(part.fact)
                rig.warnings += warnings
            rig.keepers += part.keepers
        if screen and not any(problems.found):
            display, own = screen
            for part in parts:
                display = part.around_display(display, rig.refresh_hz)
            if study.rig.faults.stalls:
                display = Stalling(display, clock, study.rig.faults.stalls)
            rig.devices = _assembled(display, [own, *parts], saliency)
        yield rig


def _assembled(display: Display, parts: list[Part], saliency: SaliencyWorker | None) -> Rig:
    """Of two trackers the later counts: the window's mouse serves only where there is no other."""
    eye = next(part for part in reversed(parts) if part.tracker)
    assert eye.tracker
    inputs = [read for part in parts for read in part.inputs]
    listeners = [listener for part in parts for listener in part.listeners]
    return Rig(display, eye.tracker, inputs, saliency, listeners, eye.ask_tracker)


def _saliency(study: Study, stack: ExitStack) -> SaliencyWorker | None:
    if not (study.protocol.saliency and study.catalogue):
        return None
    background = rgb_of(study.protocol.background)
    arguments = (study.stimulus_folder, background, study.rig.screen, study.is_mock)
    return stack.enter_context(closing(SaliencyWorker(study.protocol.saliency, *arguments)))


# Called once every worker has started. Gives the display, and the inputs that come with it.
_OpenDisplay = Callable[[OpenRig, list[Part]], tuple[Display, Part] | None]


def _mock_display(study: Study, clock: Clock, stack: ExitStack, problems: Problems) -> _OpenDisplay:
    def open_display(rig: OpenRig, parts: list[Part]) -> tuple[Display, Part]:
        settings = study.rig.display
        real_hz = study.rig.faults.refresh_hz or settings.refresh_hz
        display = MockDisplay(clock, real_hz, settings.draw_margin_s)
        refresh = measure_refresh(lambda: display.show(Scene()).measured_s, clock)
        problems.found.append(refresh.problem(settings.refresh_hz))
        rig.refresh_hz = round(refresh.rate_hz, 6)
        rig.facts.append("This is a mock rig: no window is opened, and no hardware is touched.")
        return display, Part("")

    return open_display


def _window(study: Study, clock: Clock, stack: ExitStack, problems: Problems) -> _OpenDisplay:
    settings, background = study.rig.display, study.protocol.background
    frames = Prefetcher(study.stimulus_folder, settings.decoded_mb, rgb_of(background))
    stack.callback(frames.close)

    def open_display(rig: OpenRig, parts: list[Part]) -> tuple[Display, Part] | None:
        kind = problems.attempt(_window_class)
        problems.attempt(frames.wait_until_started)
        # After the workers have started, which must not inherit it; before the window's threads do.
        if stack.enter_context(priority.real_time()):
            rig.facts.append("Real-time priority was granted.")
        else:
            rig.warnings.append(priority.REMEDY)
        if kind is None:
            return None
        if not (window := problems.attempt(lambda: kind(study.rig, background, frames, clock))):
            return None
        stack.callback(window.close)
        for part in parts:
            part.use_window(window)
        problems.found.append(_settle_refresh(window, study, rig))
        return window, Part("", tracker=window.inputs, inputs=[window.inputs.messages])

    return open_display


def _settle_refresh(window: "Window", study: Study, rig: OpenRig) -> str:
    """A display with the wrong beat is a problem only where a real eye is recorded."""
    settings, (width_px, height_px) = study.rig.display, study.rig.screen.size_px
    rig.facts.append(f"The window is on monitor {settings.monitor}, at {width_px}x{height_px} px.")
    fault = window.refresh.problem(settings.refresh_hz)
    if not fault:
        rig.refresh_hz = window.refresh.rate_hz
        rig.facts.append(f"The display is locked to its retrace, at {rig.refresh_hz:.2f} Hz.")
    elif not study.has_real_tracker:
        window.pace_itself(settings.refresh_hz)
        rig.retrace_locked, fault = False, ""
        rig.warnings.append(
            f"The display has no retrace at {settings.refresh_hz:g} Hz, so the run paced "
            "itself. Its flip times are not those of a screen."
        )
    return fault


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def _window_class() -> "type[Window]":
    remedy = "Run it on the rig's own desktop, or add --mock to run with no window."
    if not has_display():
        raise GazerigError(f"There is no display. {remedy}")
    try:
        from gazerig.hardware.window.display import Window
    except Exception as error:  # pyglet has its own kinds, which cannot be imported either
        raise GazerigError(f"PsychoPy cannot open a window ({error}). {remedy}") from None
    return Window
