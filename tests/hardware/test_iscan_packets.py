import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazerig.core.samples import Missing
from gazerig.hardware.iscan.samples import IscanStream
from gazerig.hardware.settings import IscanSettings


def stream(**changes):
    return IscanStream(IscanSettings(kind="iscan", rate_hz=240, **changes))


def binary(rows):
    return b"".join(b"DD" + struct.pack(f"<{len(r)}h", *(round(v * 10) for v in r)) for r in rows)


def ascii_lines(rows):
    return b"".join(b"".join(b" %5.1f\t" % value for value in row) + b"\r\n" for row in rows)


def trace(seed, count=60, x=None):
    """A wandering eye; with `x`, one whose first channel holds that value."""
    steps = np.random.default_rng(seed).integers(-4, 5, (count, 3))
    rows = (np.array([2700, -260, 880]) + steps.cumsum(axis=0)) / 10
    rows[:, 0] = rows[:, 0] if x is None else x
    return [tuple(row) for row in rows.tolist()]


def parsed(parser, data, read_bytes):
    reads = [(at / 1920, data[at : at + read_bytes]) for at in range(0, len(data), read_bytes)]
    samples = np.concatenate([parser.samples([read]) for read in reads])
    voided = np.append(samples["voids_previous"][1:], False)[: len(samples)]
    whole = samples[(samples["missing"] != Missing.LINK_LOST) & ~voided]
    return whole[["raw_x", "raw_y", "pupil"]].tolist()


seeds, read_sizes = st.integers(0, 10_000), st.integers(1, 40)
# 32.4 and 262.8 have the header's byte as their low byte; 1747.6 is the whole header.
steady_x = st.sampled_from([None, 32.4, 262.8])


def test_the_documented_bytes():
    data = bytes.fromhex("4444 D10B B905 6C03  4444 FBFE 05FF 6C03") * 3
    assert parsed(stream(), data, 8) == [(302.5, 146.5, 87.6), (-26.1, -25.1, 87.6)] * 3


@given(seeds, read_sizes, steady_x, st.integers(0, 7), st.sampled_from(["binary", "ascii"]))
def test_every_value_is_exact_however_the_stream_is_cut(seed, read_bytes, x, late, form):
    rows = trace(seed, x=x)
    data = (binary if form == "binary" else ascii_lines)(rows)[late:]
    assert parsed(stream(format=form), data, read_bytes) == rows[late > 0 :]


@given(seeds, read_sizes)
def test_a_value_equal_to_the_header_is_data(seed, read_bytes):
    rows = trace(seed, x=1747.6)
    assert parsed(stream(), binary(rows), read_bytes) == rows


@given(seeds, read_sizes, steady_x, st.integers(80, 320), st.integers(0, 7), st.binary(max_size=5))
def test_lost_and_stray_bytes_cost_a_few_samples_and_corrupt_none(
    seed, read_bytes, x, at, lost, stray
):
    if lost == len(stray):
        return  # bytes changed in place leave no trace in a format with no checksum
    rows = trace(seed, x=x)
    data = binary(rows)
    found = parsed(stream(), data[:at] + stray + data[at + lost :], read_bytes)
    assert len(found) >= len(rows) - 3
    assert set(found) <= set(rows)


@given(seeds, st.integers(100, 1000))
def test_a_line_that_lost_a_byte_is_dropped(seed, at):
    rows = trace(seed)
    data = ascii_lines(rows)
    found = parsed(stream(format="ascii"), data[:at] + data[at + 1 :], 16)
    assert len(found) >= len(rows) - 2
    assert set(found) <= set(rows)


@given(st.binary(max_size=400), read_sizes, st.sampled_from(["binary", "ascii"]))
def test_the_stream_is_found_again_after_any_noise(noise, read_bytes, form):
    rows = trace(0)
    data = noise + (binary if form == "binary" else ascii_lines)(rows)
    assert parsed(stream(format=form), data, read_bytes)[-55:] == rows[-55:]


def test_channels_come_in_any_order_and_may_be_unsigned():
    parser = stream(channels=["pupil", "cr", "y", "x"], unsigned=["pupil"])
    data = (b"DD" + struct.pack("<Hhhh", 50_000, 1, -20, 30)) * 6
    assert parsed(parser, data, 10) == [(3.0, -2.0, 5000.0)] * 6


@pytest.mark.parametrize(
    ("channels", "seen", "shut"),
    [(["x", "y", "pupil"], (0, 0, 88), (0, 0, 0)), (["x", "y"], (0, 1), (0, 0))],
)
def test_zeros_are_a_blink_and_then_a_lost_track(channels, seen, shut):
    rows = [seen] * 10 + [shut] * 240
    samples = stream(channels=channels).samples(
        [(i / 240, binary([r])) for i, r in enumerate(rows)]
    )
    assert samples["missing"][[9, 10, 100, 200]].tolist() == [
        Missing.NO, Missing.BLINK, Missing.BLINK, Missing.TRACK_LOST,
    ]  # fmt: skip
    assert samples["arrival_s"] == pytest.approx(np.arange(250) / 240)
