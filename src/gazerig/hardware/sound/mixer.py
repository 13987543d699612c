"""Which samples belong in each block that a sound card asks for."""

import math
from typing import NamedTuple

import numpy as np

from gazerig.stimuli.sound import Sound

_IN_STEP_S = 0.001
_ADRIFT_S = 0.04  # more than a late wake-up explains


class Cue(NamedTuple):
    """Play a clip's sound so that its first sample is, or was, heard at `onset_s`."""

    name: str
    onset_s: float
    afresh: bool = False  # go straight there; otherwise a small error is worked off unheard
    until_s: float = math.inf


class Mixer:
    def __init__(self, rate_hz: float) -> None:
        self.sounds: dict[str, Sound] = {}
        self._rate_hz = rate_hz
        self._cue: Cue | None = None
        self._position: int | None = None

    def cue(self, cue: Cue) -> None:
        self._cue = cue
        if cue.afresh:
            self._position = None

    def block(self, heard_s: float, length: int) -> Sound:
        """The samples of a block whose first will be heard at `heard_s`."""
        block, cue, position = np.zeros((length, 2), np.int16), self._cue, self._position
        if cue is None or (sound := self.sounds.get(cue.name)) is None:
            return block
        due = round((heard_s - cue.onset_s) * self._rate_hz)
        if position is None or abs(due - position) > _ADRIFT_S * self._rate_hz:
            position = due
        elif abs(due - position) > _IN_STEP_S * self._rate_hz:
            position += 1 if due > position else -1  # the card's crystal is not the screen's
        self._position = position + length
        audible = round(min(max(cue.until_s - heard_s, 0) * self._rate_hz, length))
        first, stop = max(position, 0), min(position + audible, len(sound))
        if first < stop:
            block[first - position : stop - position] = sound[first:stop]
        return block
