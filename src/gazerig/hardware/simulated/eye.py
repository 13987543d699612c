"""The mechanics of a simulated eye. Positions are complex: degrees right, plus i times down."""

import math
from random import Random


class SimulatedEye:
    def __init__(self, random: Random, blinks_per_min: float, sleepiness: float) -> None:
        self.at_deg = 0j
        self.pursuit_deg_s = 0j
        self._random, self._sleepiness = random, sleepiness
        self._blinks_per_s = blinks_per_min * (1 + 4 * sleepiness) / 60
        self._time_s = -math.inf
        self._saccade: tuple[float, float, complex, complex] | None = None
        self._drift_deg_s = 0j
        self._blink_s = (-math.inf, -math.inf)

    @property
    def is_shut(self) -> bool:
        return self._blink_s[0] <= self._time_s < self._blink_s[1]

    def saccade(self, goal_deg: complex) -> float:
        """Start for a goal, a little short and scattered, and return when it will have landed."""
        step_deg = goal_deg - self.at_deg
        end_deg = self.at_deg + step_deg * (0.96 + self.scatter(0.025)) + self.scatter(0.06)
        # The main sequence: Carpenter's 2.2 ms a degree plus 21 ms.
        duration_s = 0.021 + 0.0022 * abs(end_deg - self.at_deg)
        self._saccade = self._time_s, duration_s, self.at_deg, end_deg
        self._drift_deg_s = self.scatter(0.12)
        return self._time_s + duration_s

    def move_to(self, time_s: float) -> None:
        step_s, self._time_s = min(time_s - self._time_s, 0.1), time_s
        if time_s >= self._blink_s[1]:
            wait_s = self._random.expovariate(self._blinks_per_s or 1e-12)
            length_s = self._random.uniform(0.1, 0.2) * (1 + 6 * self._sleepiness)
            self._blink_s = time_s + 0.3 + wait_s, time_s + 0.3 + wait_s + length_s
        if self._saccade is None:
            self.at_deg += (self.pursuit_deg_s + self._drift_deg_s) * step_s
            return
        onset_s, duration_s, start_deg, end_deg = self._saccade
        done = min((time_s - onset_s) / duration_s, 1)
        least_jerk = done**3 * (10 - 15 * done + 6 * done**2)
        self.at_deg = start_deg + (end_deg - start_deg) * least_jerk
        if done == 1:
            self._saccade = None

    def scatter(self, sd: float) -> complex:
        return complex(self._random.gauss(0, sd), self._random.gauss(0, sd))
