"""Opening the devices of a mock or a live run, and closing them whatever happens."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from gazerig.core.clock import Clock
from gazerig.core.devices import Display, Rig
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Scene, rgb_of
from gazerig.hardware import priority
from gazerig.hardware.iscan.driver import Iscan
from gazerig.hardware.mock_display import MockDisplay, Stalling
from gazerig.hardware.refresh import measure_refresh
from gazerig.hardware.settings import IscanSettings
from gazerig.hardware.simulated.participant import LiveParticipant, MockParticipant
from gazerig.runtime.online_saliency import SaliencyWorker
from gazerig.runtime.study import Problems, Study
from gazerig.sessions.records import Recorder
from gazerig.stimuli.prefetch import Prefetcher

if TYPE_CHECKING:
    from gazerig.hardware.window.display import Window


@dataclass
class OpenRig:
    """The devices, and what was found out about them."""

    devices: Rig
    refresh_hz: float
    retrace_locked: bool
    warnings: list[str] = field(default_factory=list)
    # For devices with more to record than the engine sees.
    on_recording: list[Callable[[Recorder], None]] = field(default_factory=list)


@contextmanager
def open_rig(study: Study, clock: Clock, seed: str) -> Iterator[OpenRig]:
    """Every problem with the devices is raised at once, before anything is recorded."""
    with ExitStack() as stack:
        saliency = None
        if study.protocol.saliency and study.catalogue:
            background = rgb_of(study.protocol.background)
            arguments = (study.stimulus_folder, background, study.rig.screen, study.is_mock)
            saliency = SaliencyWorker(study.protocol.saliency, *arguments)
            stack.callback(saliency.close)
        opened = (_mock if study.is_mock else _live)(study, clock, seed, stack, saliency)
        display: Display = opened.devices.display
        if study.rig.faults.stalls:
            display = Stalling(display, clock, study.rig.faults.stalls)
        opened.devices = replace(opened.devices, display=display, saliency=saliency)
        yield opened


def _keep_truth(participant: MockParticipant | LiveParticipant) -> Callable[[Recorder], None]:
    return lambda recorder: setattr(participant, "keep_truth", recorder.true_gaze)


def _mock(
    study: Study, clock: Clock, seed: str, stack: ExitStack, saliency: SaliencyWorker | None
) -> OpenRig:
    settings, problems = study.rig.display, Problems()
    real_hz = study.rig.faults.refresh_hz or settings.refresh_hz
    display = MockDisplay(clock, real_hz, settings.draw_margin_s)
    refresh = measure_refresh(lambda: display.show(Scene()).measured_s, clock)
    problems.found.append(refresh.problem(settings.refresh_hz))
    problems.raise_any()
    if saliency:
        saliency.wait_until_started()
    participant = MockParticipant(study.rig, seed, clock)
    devices = Rig(display, participant, [participant.messages], None, [participant.on_flip])
    return OpenRig(devices, round(refresh.rate_hz, 6), True, [], [_keep_truth(participant)])


def _live(
    study: Study, clock: Clock, seed: str, stack: ExitStack, saliency: SaliencyWorker | None
) -> OpenRig:
    rig, background, problems = study.rig, study.protocol.background, Problems()
    frames = Prefetcher(study.stimulus_folder, rig.display.decoded_mb, rgb_of(background))
    stack.callback(frames.close)
    participant = iscan = None
    if isinstance(settings := rig.tracker, IscanSettings):
        if study.is_simulated:
            participant = stack.enter_context(closing(LiveParticipant(rig, seed, clock)))
            settings = settings.model_copy(update={"port": participant.port()})
        iscan = stack.enter_context(closing(Iscan(settings, clock)))

    window_class = problems.attempt(_window_class)
    problems.attempt(frames.wait_until_started)
    if saliency:
        problems.attempt(saliency.wait_until_started)
    # After the workers have started, which must not inherit it; before the window's threads do.
    warnings = [] if stack.enter_context(priority.real_time()) else [priority.REMEDY]
    window = None
    if window_class:
        window = problems.attempt(lambda: window_class(rig, background, frames, clock))
    if window:
        stack.callback(window.close)
        fault = window.refresh.problem(rig.display.refresh_hz)
        if fault and not study.has_real_tracker:
            window.pace_itself(rig.display.refresh_hz)
        else:
            problems.found.append(fault)
    if iscan:
        warnings += problems.attempt(lambda: iscan.check(clock)) or []
    problems.raise_any()
    assert window

    inputs, listeners, on_recording = [window.inputs.messages], [], []
    if iscan:
        listeners.append(iscan.on_flip)
    if participant:
        inputs.append(participant.messages)
        listeners.append(participant.on_flip)
        on_recording.append(_keep_truth(participant))
    if fault:
        warnings.append(
            f"The display has no retrace at {rig.display.refresh_hz:g} Hz, so the run paced "
            "itself. Its flip times are not those of a screen."
        )
    devices = Rig(window, iscan or window.inputs, inputs, None, listeners)
    refresh_hz = rig.display.refresh_hz if fault else window.refresh.rate_hz
    return OpenRig(devices, refresh_hz, not fault, warnings, on_recording)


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
