"""From samples to a table of eye events."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazerig.gaze.methods import Itti2005, Method, Parkhurst2002, resolve
from gazerig.gaze.published import itti2005, parkhurst2002
from gazerig.gaze.timing import runs
from gazerig.gaze.trace import Kind, Labelled, Trace, make_trace

Columns = dict[str, NDArray[Any]]

_KIND_NAMES = pd.array([kind.name.lower() for kind in Kind], "str")


def detect(
    time_s: ArrayLike,
    x_deg: ArrayLike,
    y_deg: ArrayLike,
    method: Method | str = "default",
    *,
    missing: ArrayLike | None = None,
) -> pd.DataFrame:
    """Find the events in one eye's samples: a row each, in order of onset.

    `method` is "default", "itti2005", "parkhurst2002", or the settings of one of them. NaN is
    missing gaze. `missing` may give each sample's reason, as `core.samples.Missing`; a brief
    loss with no reason is taken for a blink. No event spans a lost link or a gap in time.

    The columns are `kind` ("fixation", "saccade", "oscillation", "pursuit" or "blink"),
    `onset_s`, `offset_s` (exclusive), the mean position `x_deg`, `y_deg`, then `start_x_deg`,
    `start_y_deg`, `end_x_deg`, `end_y_deg`, `amplitude_deg`, `peak_speed_deg_s`, and `blinked`
    for an event that was interpolated through a blink. A blink has no position.

    >>> time_s = np.arange(240) / 240
    >>> x_deg = np.interp(time_s, [0.5, 0.55], [0, 8])
    >>> detect(time_s, x_deg, 0 * x_deg)[["kind", "onset_s", "end_x_deg"]].round(1)
           kind  onset_s  end_x_deg
    0  fixation      0.0        0.0
    1   saccade      0.5        8.0
    2  fixation      0.6        8.0
    """
    return as_table([event_columns(make_trace(time_s, x_deg, y_deg, missing), method)])


def event_columns(trace: Trace, method: Method | str) -> Columns:
    """The events of one trace, without the cost of a table for each of many short trials."""
    trace, kind, speed_deg_s = _label(trace, resolve(method))
    starts, stops = runs(kind != Kind.NONE.value, trace.joined & (kind[1:] == kind[:-1]))
    ends, x, y = trace.landing(stops), trace.x_deg, trace.y_deg
    edges = np.column_stack([starts, stops]).ravel()
    edges = edges[edges < len(kind)]  # reduceat over these gives the runs, and what lies between
    with np.errstate(invalid="ignore"):
        mean_x, mean_y = (np.add.reduceat(axis, edges)[::2] / (stops - starts) for axis in (x, y))
    measures = {
        "x_deg": mean_x,
        "y_deg": mean_y,
        "start_x_deg": x[starts],
        "start_y_deg": y[starts],
        "end_x_deg": x[ends],
        "end_y_deg": y[ends],
        "amplitude_deg": np.hypot(x[ends] - x[starts], y[ends] - y[starts]),
        "peak_speed_deg_s": np.maximum.reduceat(speed_deg_s, edges)[::2],
    }
    blink_starts, blink_stops = runs(trace.blink, trace.joined)
    blinks = np.ones(len(blink_starts), np.uint8)
    blinked, no_position = np.logical_or.reduceat(trace.blink, edges)[::2], blinks * np.nan
    columns = {
        "kind": np.concatenate([kind[starts], blinks * Kind.BLINK.value]),
        "onset_s": trace.time_s[np.concatenate([starts, blink_starts])],
        "offset_s": trace.end_s(np.concatenate([stops, blink_stops])),
        **{name: np.concatenate([values, no_position]) for name, values in measures.items()},
        "blinked": np.concatenate([blinked, blinks == 0]),
    }
    order = np.argsort(columns["onset_s"], kind="stable")
    order = order[(columns["offset_s"] > columns["onset_s"])[order]]
    return {name: values[order] for name, values in columns.items()}


def as_table(parts: Sequence[Columns]) -> pd.DataFrame:
    """Join the events of several traces, naming their kinds."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pd.DataFrame(columns | {"kind": _KIND_NAMES.take(columns["kind"])}, copy=False)


def _label(trace: Trace, method: Method) -> Labelled:
    if isinstance(method, Itti2005):
        return itti2005(trace, method)
    if isinstance(method, Parkhurst2002):
        return parkhurst2002(trace, method)
    from gazerig.gaze.adaptive import adaptive  # the only method that loads Numba

    return adaptive(trace, method)
