"""Saccades as they land, for the live loop: causal, and plain Python so that nothing compiles."""

from collections import deque
from dataclasses import dataclass
from math import hypot, isfinite

SPEED_WINDOW_S = 0.012  # speed is taken over at least this, and at least one step
MAX_DROPOUT_S = 0.04  # a longer silence abandons the saccade in flight
SETTLE_S = 0.03  # after a silence the eye must rest this long: an opening lid mimics a saccade
MAX_SACCADE_S = 0.25
NOISE_MEMORY_S = 0.25
THRESHOLD_OVER_NOISE = 3.0
AMPLITUDE_OVER_NOISE = 4.0

_Sample = tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Saccade:
    """A saccade that has landed."""

    onset_s: float
    offset_s: float
    start_x_deg: float
    start_y_deg: float
    end_x_deg: float
    end_y_deg: float

    @property
    def amplitude_deg(self) -> float:
        return hypot(self.end_x_deg - self.start_x_deg, self.end_y_deg - self.start_y_deg)


class OnlineSaccades:
    """Feed it every sample in order; it returns each saccade just after the eye comes to rest.

    The speed threshold rises above `saccade_deg_s` when the recording is noisy.

    >>> detector = OnlineSaccades()
    >>> path_deg = [0] * 10 + [3, 7] + [8] * 10
    >>> [s.amplitude_deg for i, x in enumerate(path_deg) if (s := detector.feed(i / 60, x, 0))]
    [8.0]
    """

    def __init__(self, min_amplitude_deg: float = 2.0, saccade_deg_s: float = 30.0) -> None:
        self._min_amplitude_deg = min_amplitude_deg
        self._saccade_deg_s = saccade_deg_s
        self._window: deque[_Sample] = deque()
        self._noise_deg_s = 0.0
        self._watched_s = 0.0
        self._rested_s = 0.0
        self._rest: _Sample | None = None  # where the eye last was still; None until it settles
        self._onset_s: float | None = None

    def reset(self) -> None:
        """Forget where the eye was, as after a new calibration or a drift correction."""
        self._window.clear()
        self._rest = self._onset_s = None
        self._rested_s = 0.0

    def feed(self, time_s: float, x_deg: float, y_deg: float) -> Saccade | None:
        """Take one sample, with NaN for missing gaze."""
        if not isfinite(x_deg + y_deg):
            return None
        window = self._window
        step_s = time_s - window[-1][0] if window else 0.0
        if not 0 <= step_s <= MAX_DROPOUT_S:
            self.reset()
        window.append((time_s, x_deg, y_deg))
        while len(window) > 2 and time_s - window[1][0] >= SPEED_WINDOW_S:
            window.popleft()
        then_s, then_x, then_y = then = window[0]
        if time_s - then_s < SPEED_WINDOW_S:
            return None
        speed_deg_s = hypot(x_deg - then_x, y_deg - then_y) / (time_s - then_s)

        if self._is_fast(speed_deg_s, step_s):
            self._rested_s = 0.0
            if self._onset_s is None:
                self._onset_s = then_s
            return None
        self._rested_s += step_s
        rest, onset_s, self._onset_s = self._rest, self._onset_s, None
        if rest is not None or self._rested_s >= SETTLE_S:
            self._rest = then
        if rest is None or onset_s is None or not 0 < then_s - onset_s <= MAX_SACCADE_S:
            return None
        saccade = Saccade(onset_s, then_s, rest[1], rest[2], x_deg, y_deg)
        noise_deg = AMPLITUDE_OVER_NOISE * self._noise_deg_s * SPEED_WINDOW_S
        return saccade if saccade.amplitude_deg >= max(self._min_amplitude_deg, noise_deg) else None

    def _is_fast(self, speed_deg_s: float, step_s: float) -> bool:
        """Compare a speed with the threshold, and learn the noise from it."""
        threshold_deg_s = max(self._saccade_deg_s, THRESHOLD_OVER_NOISE * self._noise_deg_s)
        if step_s > 0:
            self._watched_s = min(self._watched_s + step_s, NOISE_MEMORY_S)
            # Capped, so that a saccade hardly counts as noise.
            surprise_deg_s = min(speed_deg_s, threshold_deg_s / 2) - self._noise_deg_s
            self._noise_deg_s += surprise_deg_s * step_s / self._watched_s
        return speed_deg_s > threshold_deg_s
