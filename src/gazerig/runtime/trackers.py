"""Opening each kind of tracker, real or simulated."""

from contextlib import ExitStack, closing, nullcontext

from gazerig.core.clock import Clock
from gazerig.hardware.iscan.driver import Iscan
from gazerig.hardware.settings import IscanSettings
from gazerig.hardware.simulated.participant import LiveParticipant, MockParticipant
from gazerig.runtime.parts import Keeper, Part
from gazerig.runtime.study import Study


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
        return Part(fact, list, mock, None, [mock.messages], [mock.on_flip], [_truth_of(mock)])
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
    return lambda recorder, _: nullcontext(setattr(participant, "keep_truth", recorder.true_gaze))


_OPENERS = {"mouse": _mouse, "iscan": _iscan}
