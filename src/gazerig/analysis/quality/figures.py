"""The figures of a quality report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazerig.analysis.pages.drawing import BLUE, GREEN, GREY, INK, RED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DOTS = 5000
BY_TRIAL = {  # column: its label, and its factor
    "loss_expected": ("Gaze lost (%)", 100),
    "rms_s2s_deg": ("RMS-S2S (°)", 1),
    "drift_deg": ("Drift (°)", 1),
}


def calibration(points: pd.DataFrame, size_px: tuple[int, int], figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(points.target_x_px, points.target_y_px, "+", c=INK, ms=9, label="Target")
    axes.plot(points[["target_x_px", "x_px"]].T, points[["target_y_px", "y_px"]].T, c=GREY, lw=0.6)
    is_fit = points.role == "fit"
    for rows, style, colour, label in (
        (is_fit & points.used, "o", BLUE, "Gaze, used in the fit"),
        (is_fit & ~points.used, "x", RED, "Gaze, left out"),
        (~is_fit, "^", GREEN, "Gaze on a fresh point"),
    ):
        if rows.any():
            axes.plot(
                points.x_px[rows], points.y_px[rows], style, c=colour, mfc="none", label=label
            )
    axes.set(xlim=(0, size_px[0]), ylim=(size_px[1], 0), aspect=1, xlabel="x (px)", ylabel="y (px)")
    axes.spines[:].set_visible(True)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def by_trial(trials: pd.DataFrame, columns: Sequence[str], figure: Figure) -> None:
    for axes, column in zip(
        figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True
    ):
        label, factor = BY_TRIAL[column]
        for rows, style, colour in ((~trials.excluded, "o", BLUE), (trials.excluded, "x", RED)):
            axes.plot(trials.trial[rows], factor * trials[column][rows], style, c=colour)
        top = 1.1 * factor * trials[column].max() or 1
        axes.set(title=label, xlabel="Trial", ylim=(-0.03 * top, top))
        axes.set_xlim(trials.trial.min() - 0.5, trials.trial.max() + 0.5)
        axes.locator_params("x", integer=True, nbins=6, min_n_ticks=1)


def flip_intervals(flips: pd.DataFrame, period_s: float, figure: Figure) -> None:
    axes = figure.subplots()
    missed = flips[flips.missed > 0]
    axes.plot(flips.time_s, 1000 * flips.interval_s, ".", ms=2, c=BLUE, rasterized=True)
    axes.plot(missed.time_s, 1000 * missed.interval_s, "x", c=RED)
    top_ms = 1100 * np.fmax(flips.interval_s.max(), 2 * period_s)
    axes.set(xlabel="Time (s)", ylabel="Since the last flip (ms)", ylim=(0, top_ms))


def main_sequence(saccades: pd.DataFrame, figure: Figure) -> None:
    shown = saccades.iloc[:: 1 + len(saccades) // MAX_DOTS]
    measures = {
        "Peak speed (°/s)": shown.peak_speed_deg_s,
        "Duration (ms)": 1000 * (shown.offset_s - shown.onset_s),
    }
    for axes, (label, values) in zip(figure.subplots(1, 2), measures.items(), strict=True):
        axes.plot(shown.amplitude_deg, values, ".", ms=3, alpha=0.6, c=BLUE)
        axes.set(xlabel="Amplitude (°)", ylabel=label, xlim=(0, None), ylim=(0, None))
