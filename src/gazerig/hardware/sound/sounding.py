"""A display that also cues the sound of the clip that it shows."""

import math
from collections.abc import Sequence
from typing import Protocol

from gazerig.core.clock import Clock
from gazerig.core.devices import Display, Flip
from gazerig.core.scene import Item, Media, Picture, Scene
from gazerig.hardware.sound.mixer import Cue
from gazerig.stimuli.cadence import frame_starts
from gazerig.stimuli.sound import playing_speed


class Speaker(Protocol):
    def load(self, name: str, speed: float) -> None: ...

    def release_all(self) -> None: ...

    def is_ready(self) -> bool: ...

    def cue(self, cue: Cue) -> None: ...


class Sounding:
    def __init__(self, display: Display, speaker: Speaker, clock: Clock, refresh_hz: float) -> None:
        self._display, self._speaker, self._clock = display, speaker, clock
        self._refresh_hz = refresh_hz
        self._clip: Media | None = None
        self._cue: Cue | None = None
        self._first_retrace = 0  # on which the clip's first frame was, or would have been
        self._flip_s = clock.now_s()

    def prepare(self, items: Sequence[Item]) -> None:
        self._display.prepare(items)
        if not items:
            self._speaker.release_all()
        for item in items:
            if isinstance(item, Picture) and item.media.plays_sound:
                self._speaker.load(item.media.name, playing_speed(item.media, self._refresh_hz))

    def show(self, scene: Scene) -> Flip:
        """A sound card needs notice, so a start or an end is cued for the retrace to come."""
        clip = next((p.media for p in scene.pictures if p.media.plays_sound), None)
        is_new, self._clip = clip != self._clip, clip
        past = 0  # retraces of the clip, if it is taken up in the middle
        if is_new and clip:
            past = int(frame_starts(clip, self._refresh_hz)[scene.frame])
            self._tell(Cue(clip.name, self._next_retrace_s() - past / self._refresh_hz, True))
        elif is_new and self._cue:
            self._tell(self._cue._replace(afresh=False, until_s=self._next_retrace_s()))
        flip = self._display.show(scene)
        self._flip_s = flip.measured_s
        if clip and self._cue:
            self._first_retrace = flip.retrace - past if is_new else self._first_retrace
            onset_s = flip.measured_s - (flip.retrace - self._first_retrace) / self._refresh_hz
            was_missed = is_new and abs(onset_s - self._cue.onset_s) * self._refresh_hz > 0.5
            self._tell(Cue(clip.name, onset_s, was_missed))
        return flip._replace(ready=self._speaker.is_ready() and flip.ready)

    def wait_to_draw(self) -> None:
        self._display.wait_to_draw()

    def _next_retrace_s(self) -> float:
        periods = math.floor((self._clock.now_s() - self._flip_s) * self._refresh_hz) + 1
        return self._flip_s + periods / self._refresh_hz

    def _tell(self, cue: Cue) -> None:
        self._cue = cue
        self._speaker.cue(cue)
