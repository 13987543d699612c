"""Opening what a rig sends out besides pictures: triggers, a photodiode's patch and sound."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path

from gazerig.core.clock import Clock
from gazerig.hardware.photodiode import Patched
from gazerig.hardware.sound.card import SoundCard
from gazerig.hardware.sound.sounding import Sounding
from gazerig.hardware.triggers import Trigger
from gazerig.runtime.parts import Part
from gazerig.runtime.study import Study
from gazerig.sessions.records import Recorder


def open_outputs(study: Study, clock: Clock, stack: ExitStack) -> Iterator[Part]:
    """The trigger comes first, so that it is the first to hear of a flip."""
    rig = study.rig
    if port := rig.trigger:
        trigger = stack.enter_context(closing(Trigger(port, None if study.is_mock else clock)))
        state = "are logged, and not sent to" if study.is_mock else "go to"
        yield Part(
            f"Triggers {state} the {port.kind} port {port.port}, which idles at {port.idle}.",
            trigger.check,
            inputs=[trigger.log],
            listeners=[trigger.on_flip],
            keepers=[lambda recorder, folder: trigger.keeping(recorder)],
        )
    if patch := rig.photodiode:
        yield Part(
            f"A patch at the {patch.corner} is white with each {patch.white_with}.",
            around_display=lambda display, refresh_hz: Patched(display, patch, rig.screen),
        )
    if not study.is_mock and any(media.plays_sound for media in study.catalogue.values()):
        yield _sound(study, clock, stack)


def _sound(study: Study, clock: Clock, stack: ExitStack) -> Part:
    card = stack.enter_context(closing(SoundCard(study.rig.sound, study.stimulus_folder, clock)))

    def keeper(recorder: Recorder, folder: Path) -> AbstractContextManager[None]:
        card.warn = lambda text: recorder.message("warning", text)
        return nullcontext()

    return Part(
        "The sound device is open.",
        lambda: card.check(study.rig.display.refresh_hz),
        keepers=[keeper],
        around_display=lambda display, refresh_hz: Sounding(display, card, clock, refresh_hz),
    )
