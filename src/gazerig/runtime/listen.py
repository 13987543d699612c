"""Listening to a tracker with no experiment, to set it up."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazerig.core.arrays import Records
from gazerig.core.clock import Clock
from gazerig.core.errors import GazerigError
from gazerig.core.samples import RAW_SAMPLE, is_corrupt
from gazerig.hardware.iscan.driver import Iscan
from gazerig.hardware.settings import IscanSettings, RigSettings
from gazerig.hardware.signal import batching_warning, measured_rate_hz, rate_problem
from gazerig.hardware.simulated.participant import LiveParticipant
from gazerig.sessions.sample_times import estimate_times

_POLL_S = 0.05
_POLLS_SHOWN = 20
_FASTER_BY = 1.02


@dataclass(frozen=True)
class Heard:
    samples: pd.DataFrame  # time_s (estimated), raw_x, raw_y, pupil, arrival_s
    raw_bytes: bytes
    rate_hz: float
    lost: int
    skipped_bytes: int
    problem: str  # why there are no samples
    warnings: list[str]


def listen(
    rig: RigSettings, port: str | None, seconds: float, show: Callable[[str], object]
) -> Heard:
    """Read for a time, or until Ctrl-C. A simulated rig with no `port` is its own tracker."""
    if not isinstance(settings := rig.tracker, IscanSettings):
        raise GazerigError(f"This rig's tracker is the {settings.kind}. Name an ISCAN's rig.")
    clock, raw_bytes, reads = Clock(), bytearray(), [np.empty(0, RAW_SAMPLE)]
    is_simulated = rig.observer is not None and port is None
    with ExitStack() as stack:
        if is_simulated:
            port = stack.enter_context(closing(LiveParticipant(rig, "", clock))).port()
        settings = settings.model_copy(update={"port": port or settings.port})
        iscan = stack.enter_context(closing(Iscan(settings, clock, raw_bytes.extend)))
        iscan.wait_until_started()
        end_s = clock.now_s() + seconds
        try:
            while clock.now_s() < end_s:
                clock.sleep_until(min(clock.now_s() + _POLL_S, end_s))
                reads.append(iscan.read())
                show(_status(np.concatenate(reads[-_POLLS_SHOWN:])))
        except KeyboardInterrupt:
            pass
    samples = np.concatenate(reads)
    corrupt = is_corrupt(samples)
    warnings = [batching_warning(samples, settings.rate_hz)]
    # Fewer samples than stated are losses, but more can only mean another rate.
    found_hz = measured_rate_hz(samples)
    rate_hz = found_hz if found_hz > _FASTER_BY * settings.rate_hz else settings.rate_hz
    time_s, lost = estimate_times(samples["arrival_s"], corrupt, rate_hz)
    columns = {name: samples[name] for name in ("raw_x", "raw_y", "pupil", "arrival_s")}
    table = pd.DataFrame({"time_s": time_s - settings.delay_s, **columns})[~corrupt]
    return Heard(
        table.assign(simulated=True) if is_simulated else table,
        bytes(raw_bytes),
        found_hz,
        int(lost.sum() + corrupt.sum()),
        iscan.stream.parser.skipped_bytes,
        iscan.silence_problem(samples),
        [warning for warning in (*warnings, rate_problem(samples, settings.rate_hz)) if warning],
    )


def _status(recent: Records) -> str:
    if len(recent) == 0:
        return "no samples"
    x, y, pupil = recent[["raw_x", "raw_y", "pupil"]][-1].tolist()
    rate_hz = np.nan_to_num(measured_rate_hz(recent))
    return f"x {x:7.1f}   y {y:7.1f}   pupil {pupil:6.1f}   {rate_hz:4.0f} samples/s"
