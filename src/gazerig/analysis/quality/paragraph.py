"""A methods paragraph that says only what the session states or what was measured from it."""

import math
from collections.abc import Iterator

from gazerig.analysis.pages.wording import count
from gazerig.analysis.quality.measures import Quality
from gazerig.gaze.quality import TraceLimits
from gazerig.sessions.layout import SessionInfo
from gazerig.sessions.quality import PRECISION

_TRACKERS = {"iscan": "ISCAN", "eyelink": "EyeLink"}
_FITS = {"affine_spline": "an affine map with a thin-plate spline", "polynomial": "a polynomial"}


def methods_paragraph(quality: Quality) -> str:
    info = quality.session.info
    parts = (_display(info), _tracking(quality), _calibration(quality), _data(quality))
    return " ".join(sentence for part in parts for sentence in part)


def _display(info: SessionInfo) -> Iterator[str]:
    screen = info.screen
    if info.simulated:
        yield "These data are simulated."
    if info.source in ("live", "mock"):
        yield f"The experiment was run with gazerig {info.versions.get('gazerig', '')}."
    if screen.width_px and screen.height_px:
        rate = f" at {info.refresh_hz:.2f} Hz" if info.refresh_hz else ""
        yield f"The display had {screen.width_px} by {screen.height_px} pixels{rate}."
    if screen.distance_cm:
        (x, y), (width, height) = screen.centre_px, screen.size_px
        across, down = screen.angle_deg([(0, y), (x, 0)], [(width, y), (x, height)])
        yield f"Seen from {screen.distance_cm:g} cm, it spanned {across:.1f}° by {down:.1f}°."
    elif screen.px_per_deg:
        yield f"A degree was taken as {screen.px_per_deg:g} pixels."


def _tracking(quality: Quality) -> Iterator[str]:
    info, rate_hz = quality.session.info, quality.overall["rate_hz"]
    if math.isnan(rate_hz):
        return
    name = " ".join(_TRACKERS.get(word, word) for word in info.tracker.split())
    yield f"Gaze was recorded at {rate_hz:.0f} Hz{f' ({name})' * bool(name)}."
    if info.sample_times == "estimated" and info.source in ("live", "mock"):
        yield "The tracker sends no times, so each sample's was estimated from its arrival."
    elif info.sample_times == "estimated":
        yield "The samples' times were computed from that rate."


def _calibration(quality: Quality) -> Iterator[str]:
    used = quality.calibrations[quality.calibrations.trials > 0]
    if len(used):
        fit = f", fitted with {_FITS[used.method.iloc[0]]}" if used.method.iloc[0] in _FITS else ""
        points = f" of {used.points.max()} points" if used.points.max() else ""
        yield f"The trials rest on {count(len(used), 'calibration')}{points}{fit}."
    if not math.isnan(accuracy_deg := quality.overall["accuracy_deg"]):
        yield f"Accuracy in validation was {accuracy_deg:.2f}° on average."
    if not math.isnan(drift_deg := quality.overall["drift_deg"]):
        yield f"As trials opened, gaze was a median {drift_deg:.2f}° from the central cross."


def precision_sentence(quality: Quality) -> Iterator[str]:
    """One, or none if precision is not known."""
    rms, std, bcea = (quality.overall[f"fixation_{measure}"] for measure in PRECISION)
    if not math.isnan(rms):
        yield (
            f"Within fixations, the median RMS-S2S was {rms:.3f}°, STD {std:.3f}° and 68% BCEA "
            f"{bcea:.3f} deg²."
        )


def _data(quality: Quality) -> Iterator[str]:
    overall, limits = quality.overall, TraceLimits()
    yield from precision_sentence(quality)
    if not math.isnan(overall["loss_expected"]):
        yield (
            f"While stimuli showed, {overall['loss_expected']:.1%} of the expected samples had no "
            f"gaze, blinks included. A trial could lose at most {limits.max_loss:.0%} of them, "
            f"and {limits.max_blink_share:.0%} to blinks."
        )
    if not math.isnan(overall["missed"]):
        missed = count(overall["missed"], "retrace")
        yield f"The display missed {missed} in the {count(len(quality.flips), 'flip')} of stimuli."
    excluded = overall["trials_excluded"] or "none"
    yield f"Of {count(overall['trials'], 'trial')}, {excluded} had to be excluded."
