"""Opening each kind of tracker, real or simulated."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path

from gazerig.core.clock import Clock
from gazerig.core.devices import Shown
from gazerig.core.scene import rgb_of
from gazerig.core.worker import Worker
from gazerig.hardware.eyelink import link
from gazerig.hardware.eyelink.data_viewer import SceneMessages
from gazerig.hardware.eyelink.driver import Channel, EyeLink
from gazerig.hardware.settings import EyeLinkSettings, IscanSettings, RigSettings
from gazerig.hardware.simulated import eyelink as fake_eyelink
from gazerig.hardware.simulated.in_step import InStep
from gazerig.hardware.simulated.observer import view_of
from gazerig.hardware.simulated.participant import LiveParticipant, MockParticipant
from gazerig.runtime.parts import Keeper, Part
from gazerig.runtime.study import Study
from gazerig.sessions.records import Recorder


def open_tracker(study: Study, clock: Clock, seed: str, stack: ExitStack) -> Part:
    return _OPENERS[study.rig.tracker.kind](study, clock, seed, stack)


def _mouse(study: Study, clock: Clock, seed: str, stack: ExitStack) -> Part:
    """It has no device of its own: the window reads it."""
    return Part("The mouse stands in for the eye.")


def _iscan(study: Study, clock: Clock, seed: str, stack: ExitStack) -> Part:
    settings = study.rig.tracker
    assert isinstance(settings, IscanSettings)
    fact = (
        f"The {'simulated ' * study.is_simulated}ISCAN sends {', '.join(settings.channels)} as "
        f"{settings.format} at {settings.rate_hz:g} Hz."
    )
    if study.is_mock:
        mock = MockParticipant(study.rig, seed, clock)
        inputs, listeners, keepers = [mock.messages], [mock.on_flip], [_truth_of(mock)]
        return Part(fact, tracker=mock, inputs=inputs, listeners=listeners, keepers=keepers)
    from gazerig.hardware.iscan.driver import Iscan  # a mock run needs no pyserial

    if not study.is_simulated:
        iscan = stack.enter_context(closing(Iscan(settings, clock)))
        return Part(fact, lambda: iscan.check(clock), iscan, listeners=[iscan.on_flip])
    participant = stack.enter_context(closing(LiveParticipant(study.rig, seed, clock)))
    settings = settings.model_copy(update={"port": participant.port()})
    iscan = stack.enter_context(closing(Iscan(settings, clock)))
    return Part(
        fact,
        lambda: iscan.check(clock),
        iscan,
        inputs=[participant.messages],
        listeners=[iscan.on_flip, participant.on_flip],
        keepers=[_truth_of(participant)],
    )


def _truth_of(participant: MockParticipant | LiveParticipant) -> Keeper:
    def keeper(recorder: Recorder, folder: Path) -> AbstractContextManager[None]:
        participant.keep_truth = recorder.true_gaze
        return nullcontext()

    return keeper


def _eyelink(study: Study, clock: Clock, seed: str, stack: ExitStack) -> Part:
    rig, settings = study.rig, study.rig.tracker
    assert isinstance(settings, EyeLinkSettings)
    eyelink, worker = start_eyelink(rig, clock, seed, study.is_mock, stack)
    listeners: list[Callable[[Shown], None]] = [eyelink.on_flip]
    if study.is_simulated:
        listeners.append(lambda shown: worker.send(view_of(shown, rig.screen)))

    def keeper(recorder: Recorder, folder: Path) -> AbstractContextManager[None]:
        scenes = SceneMessages(study.stimulus_folder, folder, rgb_of(study.protocol.background))
        return eyelink.keeping(recorder, folder, scenes)

    eyes = "both eyes" if settings.eyes == "both" else f"the {settings.eyes} eye"
    return Part(
        f"The {'simulated ' * study.is_simulated}EyeLink sends {eyes} at {settings.rate_hz} Hz.",
        eyelink.check,
        eyelink,
        eyelink.ask,
        [eyelink.messages],
        listeners,
        [keeper],
        use_window=lambda window: setattr(eyelink, "show_camera", window.show_camera),
    )


def start_eyelink(
    rig: RigSettings, clock: Clock, seed: str, is_mock: bool, stack: ExitStack
) -> tuple[EyeLink, Channel]:
    """A rig with a simulated observer gets the fake, whatever address it has."""
    assert isinstance(rig.tracker, EyeLinkSettings)
    worker: Channel
    if is_mock:
        worker = InStep(fake_eyelink.serve, clock, rig, seed)
    elif rig.observer:
        worker = Worker("simulated EyeLink", fake_eyelink.serve_live, clock, rig, seed)
    else:
        worker = Worker("EyeLink's link", link.serve, clock, rig)
    return stack.enter_context(closing(EyeLink(rig.tracker, worker))), worker


_OPENERS = {"mouse": _mouse, "iscan": _iscan, "eyelink": _eyelink}
