"""The driver on a pseudo-terminal, with this process as the tracker."""

import os
import select
import struct
import time
from contextlib import closing
from unittest import mock

import numpy as np
import pytest
from labs import needs_posix, wait_until

from gazerig.core.clock import Clock
from gazerig.core.errors import GazerigError
from gazerig.hardware.iscan.driver import Iscan
from gazerig.hardware.settings import IscanSettings

pytestmark = needs_posix


class Cable:
    """A pseudo-terminal behind a name that stays, as a USB adapter's does."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def plug_in(self):
        import tty

        self.tracker_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        self.path.symlink_to(os.ttyname(self._host_end))

    def close(self):
        self.path.unlink()
        os.close(self.tracker_end)
        os.close(self._host_end)

    def heard(self, wait_s=0.2):
        data = b""
        while select.select([self.tracker_end], [], [], wait_s)[0]:
            data, wait_s = data + os.read(self.tracker_end, 100), 0.1
        return data


@pytest.fixture
def cable(tmp_path):
    with closing(Cable(tmp_path / "ttyUSB0")) as cable:
        yield cable


def connected(cable, **changes):
    iscan = Iscan(
        IscanSettings(kind="iscan", rate_hz=240, port=str(cable.path), **changes), Clock()
    )
    return closing(iscan)


def packets(numbers):
    return b"".join(b"DD" + struct.pack("<3h", 324, n, 880) for n in numbers)


def read(iscan, count):
    samples, deadline = iscan.read(), time.monotonic() + 60
    while len(samples) < count and time.monotonic() < deadline:
        time.sleep(0.01)
        samples = np.concatenate([samples, iscan.read()])
    return samples


def test_only_listed_commands_and_low_markers_reach_the_tracker(cable):
    with connected(cable) as iscan:
        iscan.wait_until_started()
        iscan.send(127)
        with pytest.raises(GazerigError, match="0 to 127"):
            iscan.send(138)
        with connected(cable) as rival, pytest.raises(GazerigError, match="cannot be opened"):
            rival.wait_until_started()
    assert cable.heard() == bytes([0x80, 127, 0x81])


def test_listening_sends_nothing_and_survives_a_pulled_cable(cable):
    with connected(cable, listen_only=True) as iscan:
        iscan.wait_until_started()
        iscan.send(5)
        before_s = time.perf_counter()
        os.write(cable.tracker_end, packets(range(10)) + packets([10])[:3])
        samples = read(iscan, 10)
        assert samples[["raw_x", "raw_y"]].tolist() == [(32.4, n / 10) for n in range(10)]
        assert before_s < samples["arrival_s"].min() < time.perf_counter()
        assert cable.heard() == b""

        cable.close()
        time.sleep(0.3)  # for it to try in vain
        cable.plug_in()
        with mock.patch.object(iscan.stream, "restart", wraps=iscan.stream.restart) as reopened:
            wait_until(lambda: len(iscan.read()) == 0 and reopened.called)
        os.write(cable.tracker_end, packets(range(500, 511))[3:])  # from the middle of a packet
        assert read(iscan, 10)["raw_y"].tolist() == [n / 10 for n in range(501, 511)]


def test_a_silent_port_is_explained(cable):
    with connected(cable) as iscan, pytest.raises(GazerigError, match="Nothing arrives"):
        iscan.check(Clock())
