"""From an ISCAN's bytes to samples."""

import math

import numpy as np

from gazerig.core.arrays import Records
from gazerig.core.samples import RAW_SAMPLE, Eye, Missing, why_unseen
from gazerig.hardware.iscan.packets import AsciiParser, BinaryParser, Packet
from gazerig.hardware.settings import IscanSettings


class IscanStream:
    def __init__(self, settings: IscanSettings) -> None:
        self._settings, self._eye = settings, Eye[settings.eye.upper()]
        self._live_s = self._seen_s = -math.inf
        self.restart()

    def restart(self) -> None:
        """Forget any part of a packet, as after the port was opened again."""
        is_binary = self._settings.format == "binary"
        self.parser = (BinaryParser if is_binary else AsciiParser)(self._settings)

    def samples(self, reads: list[tuple[float, bytes]]) -> Records:
        """The samples that these reads, each with its time, complete."""
        packets = [p for arrival_s, data in reads for p in self.parser.feed(data, arrival_s)]
        period_s, times_s, latest_s = 1 / self._settings.rate_hz, [], math.inf
        # Of samples that came together, the last is new, and each before it a period older.
        for packet in reversed(packets):
            latest_s = min(packet.arrival_s, latest_s - period_s)
            times_s.append(latest_s - self._settings.delay_s)
        return np.array(list(map(self._row, packets, reversed(times_s))), RAW_SAMPLE)

    def _row(self, packet: Packet, time_s: float) -> tuple[float | int, ...]:
        self._live_s = max(time_s, self._live_s + 1e-6)
        named = dict(zip(self._settings.channels, packet.values or (), strict=False))
        x, y, pupil = (named.get(name, math.nan) for name in ("x", "y", "pupil"))
        if packet.values is None:
            missing = Missing.LINK_LOST
        elif pupil == 0 or (x == y == 0 and "pupil" not in named):  # the only sign that it gives
            missing = why_unseen(self._live_s - self._seen_s)
        else:
            missing, self._seen_s = Missing.NO, self._live_s
        when = (packet.arrival_s, self._live_s)
        return (*when, x, y, pupil, self._eye, missing, packet.voids_previous)
