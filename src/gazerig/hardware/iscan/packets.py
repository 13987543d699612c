"""Finding the packets in an ISCAN's byte stream, which has no checksums, lengths or escapes."""

import re
import struct
from collections import deque
from itertools import pairwise
from typing import NamedTuple

from gazerig.hardware.settings import IscanSettings

HEADER = b"DD"
SCALE = 10
_PACKETS_TO_LOCK = 3
_MAX_LINE_BYTES = 256
_NUMBER = re.compile(rb"-?\d{1,5}\.\d")


class Packet(NamedTuple):
    arrival_s: float  # of its last byte
    values: tuple[float, ...] | None  # None if it came damaged
    voids_previous: bool = False


def binary_layout(settings: IscanSettings) -> struct.Struct:
    codes = ("H" if name in settings.unsigned else "h" for name in settings.channels)
    return struct.Struct("<2x" + "".join(codes))


class BinaryParser:
    """Locks on where headers recur, and then goes by position, since data can look like a header.

    A packet is whole only if a header follows it. To add no delay, one that ends a read is given
    out at once, and voided by the next if that proves wrong.
    """

    def __init__(self, settings: IscanSettings) -> None:
        self.skipped_bytes = 0
        self._layout = binary_layout(settings)
        self._buffer = bytearray()
        self._arrivals: deque[tuple[int, float]] = deque()  # where each read ended, and when
        self._consumed = 0
        self._is_locked = self._is_unconfirmed = self._must_void = self._in_step = False
        self._ended_like_header = False

    def feed(self, data: bytes, arrival_s: float) -> list[Packet]:
        buffer, size = self._buffer, self._layout.size
        buffer += data
        self._arrivals.append((self._consumed + len(buffer), arrival_s))
        packets: list[Packet] = []
        while self._is_locked or self._lock(packets):
            if not HEADER.startswith(buffer[:2]):
                self._must_void |= self._is_unconfirmed
                self._is_locked = self._in_step = False
            elif len(buffer) < size:
                break
            elif not HEADER.startswith(buffer[size : size + 2]) or self._may_have_slipped():
                self._is_locked = False
            else:
                self._is_unconfirmed = len(buffer) < size + 2
                values = tuple(v / SCALE for v in self._layout.unpack_from(buffer))
                packets.append(self._packet(size, values))
        return packets

    def _may_have_slipped(self) -> bool:
        """Next to a data byte of 0x44, a slip by one byte still finds a header in its place."""
        return (self._buffer[self._layout.size - 1] == HEADER[0]) != self._ended_like_header

    def _lock(self, packets: list[Packet]) -> bool:
        buffer, size = self._buffer, self._layout.size
        span = _PACKETS_TO_LOCK * size + len(HEADER)
        for first in range(len(buffer) - span - size + 2):
            if self._recurs(first):
                start = min(filter(self._recurs, range(first, first + size)), key=self._wildness)
                self._skip(start, packets)
                self._ended_like_header = buffer[size - 1] == HEADER[0]
                self._is_locked = self._in_step = True
                return True
        if len(buffer) > 4 * span:
            self._skip(len(buffer) - 2 * span, packets)
        return False

    def _recurs(self, start: int) -> bool:
        places = range(start, start + (_PACKETS_TO_LOCK + 1) * self._layout.size, self._layout.size)
        return all(self._buffer.startswith(HEADER, at) for at in places)

    def _wildness(self, start: int) -> tuple[int, int]:
        """Read a byte off, low bytes count 256-fold: the true reading is the calmest."""
        end = start + _PACKETS_TO_LOCK * self._layout.size
        rows = list(self._layout.iter_unpack(self._buffer[start:end]))
        change = sum(abs(a - b) for pair in pairwise(rows) for a, b in zip(*pair, strict=True))
        return change, sum(map(abs, rows[0]))

    def _skip(self, count: int, packets: list[Packet]) -> None:
        self.skipped_bytes += count
        if count and self._in_step:  # these bytes began with a packet's header
            packets.append(self._packet(count, None))
            self._in_step = False
        elif count:
            self._consume(count)

    def _packet(self, size: int, values: tuple[float, ...] | None) -> Packet:
        voids, self._must_void = self._must_void, False
        return Packet(self._consume(size), values, voids)

    def _consume(self, count: int) -> float:
        del self._buffer[:count]
        self._consumed += count
        while self._arrivals[0][0] < self._consumed:
            self._arrivals.popleft()
        return self._arrivals[0][1]


class AsciiParser:
    """Lines of numbers, each nominally a space, five characters and a tab."""

    def __init__(self, settings: IscanSettings) -> None:
        self.skipped_bytes = 0
        self._count = len(settings.channels)
        self._partial = b""
        self._in_step = self._pads = False

    def feed(self, data: bytes, arrival_s: float) -> list[Packet]:
        *lines, partial = (self._partial + data).split(b"\n")
        self._partial = partial[:_MAX_LINE_BYTES]
        self.skipped_bytes += len(partial) - len(self._partial)
        packets = []
        for line in lines:
            if (values := self._values(line)) is None:
                self.skipped_bytes += len(line) + 1
            # Noise can hold many line ends, so a damaged line counts only if it is nearly whole.
            if values or (self._in_step and line.count(b".") > self._count / 2):
                packets.append(Packet(arrival_s, values))
            self._in_step = True
        return packets

    def _values(self, line: bytes) -> tuple[float, ...] | None:
        fields = line.split()
        if len(fields) != self._count or not all(map(_NUMBER.fullmatch, fields)):
            return None
        # A line that lacks a digit still parses. Its length gives it away, if the tracker pads.
        if len(line) <= 7 * self._count and (self._pads or not self._in_step):
            return None
        self._pads |= b"  " in line
        return tuple(map(float, fields))
