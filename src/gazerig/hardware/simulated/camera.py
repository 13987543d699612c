"""A simulated ISCAN: the observer's eye through a camera, as the bytes on the wire."""

import math
from random import Random

import numpy as np

from gazerig.core.arrays import Records
from gazerig.core.samples import TRUE_GAZE
from gazerig.hardware.iscan.packets import HEADER, SCALE, binary_layout
from gazerig.hardware.settings import IscanSettings, RigSettings
from gazerig.hardware.simulated.observer import Observer, View

_CRYSTAL_ERROR = 30e-6  # no two clocks agree
_BELOW_DEG = 12.0  # the camera looks up at the eye
_ROLL = 1j ** (2 / 90)


def camera_position(gaze_deg: complex) -> tuple[float, float]:
    """The pupil in the camera's units: a tilted projection of a sphere, unequal in its axes."""
    azimuth, elevation = math.radians(gaze_deg.real), math.radians(gaze_deg.imag - _BELOW_DEG)
    seen = complex(math.sin(azimuth) * math.cos(elevation), math.sin(elevation)) * _ROLL
    return 270 - 330 * seen.real, 180 + 190 * seen.imag


class SimulatedIscan:
    def __init__(self, rig: RigSettings, seed: str, start_s: float) -> None:
        assert rig.observer and isinstance(rig.tracker, IscanSettings)
        self.observer = Observer(rig.observer, rig.faults, rig.screen, seed)
        self._settings, self._tracker, self._faults = rig.observer, rig.tracker, rig.faults
        self._screen, self._start_s = rig.screen, start_s
        self._random = Random(f"camera {seed}")
        self._layout = binary_layout(rig.tracker)
        self._period_s = (1 + _CRYSTAL_ERROR) / rig.tracker.rate_hz
        self._taken = 0
        self._begun_s = math.inf  # the first flip, from which faults are timed
        self._head_deg = 0j
        self._truth: list[tuple[float, float, float]] = []
        self._on_the_way: list[tuple[float, bytes]] = []

    @property
    def has_begun(self) -> bool:
        return self._begun_s < math.inf

    def see(self, view: View) -> None:
        self._begun_s = min(self._begun_s, view.time_s)
        self.observer.see(view)

    @property
    def next_s(self) -> float:
        """When `reads_until` may next have something."""
        sample_s = self._start_s + self._taken * self._period_s
        return min(sample_s, self._on_the_way[0][0]) if self._on_the_way else sample_s

    def reads_until(self, now_s: float) -> list[tuple[float, bytes]]:
        """What reaches the host up to now, each with the time at which it does."""
        while (elapsed_s := self._taken * self._period_s) + self._start_s <= now_s:
            self._taken += 1
            packet = self._damaged(self._packet(elapsed_s))
            losses, burst_s = self._faults.link_losses, self._faults.burst_s
            in_run_s = self._start_s + elapsed_s - self._begun_s
            if not any(0 <= in_run_s - loss.at_s < loss.duration_s for loss in losses):
                arrival_s = elapsed_s + self._tracker.delay_s
                arrival_s = math.ceil(arrival_s / burst_s) * burst_s if burst_s else arrival_s
                self._on_the_way.append((self._start_s + arrival_s, packet))
        arrived = [read for read in self._on_the_way if read[0] <= now_s]
        del self._on_the_way[: len(arrived)]
        return arrived

    def take_true_gaze(self) -> Records:
        """Where the eye really was at each sample since the last call."""
        time_s, x_deg, y_deg = np.array(self._truth).reshape(-1, 3).T
        self._truth.clear()
        truth = np.empty(len(time_s), TRUE_GAZE)
        truth["time_s"] = time_s
        truth["x_px"], truth["y_px"] = self._screen.to_px(x_deg, y_deg)
        return truth

    def _packet(self, elapsed_s: float) -> bytes:
        eye, settings = self.observer.eye, self._settings
        self.observer.live_until(self._start_s + elapsed_s)
        self._truth.append((self._start_s + elapsed_s, eye.at_deg.real, eye.at_deg.imag))
        self._head_deg += eye.scatter(settings.drift_deg_per_min * math.sqrt(self._period_s / 60))
        in_run_s = self._start_s + elapsed_s - self._begun_s
        moves = (move for move in self._faults.head_movements if move.at_s <= in_run_s)
        head_deg = self._head_deg + sum(complex(move.x_deg, move.y_deg) for move in moves)
        x, y = camera_position(eye.at_deg + head_deg + eye.scatter(settings.noise_deg))
        pupil = 88 + 4 * math.sin(elapsed_s) + self._random.gauss(0, 0.2)
        named = {} if eye.is_shut else {"x": x, "y": y, "pupil": pupil}
        values = [named.get(name, 0.0) for name in self._tracker.channels]
        if self._tracker.format == "ascii":
            return b"".join(b" %5.1f\t" % value for value in values) + b"\r\n"
        return HEADER + self._layout.pack(*(round(v * SCALE) for v in values))[len(HEADER) :]

    def _damaged(self, packet: bytes) -> bytes:
        random, minutes = self._random, self._period_s / 60
        if random.random() < self._faults.lost_bytes_per_min * minutes:
            at = random.randrange(len(packet))
            packet = packet[:at] + packet[at + 1 :]
        if random.random() < self._faults.stray_bytes_per_min * minutes:
            at = random.randrange(len(packet))
            packet = packet[:at] + random.randbytes(1) + packet[at:]
        return packet
