"""Whether a session is usable."""

from collections.abc import Iterator

import pandas as pd

from gazerig.analysis.pages.page import Verdict
from gazerig.analysis.pages.wording import count
from gazerig.analysis.quality.measures import Quality
from gazerig.analysis.study import reason_kind
from gazerig.sessions.stimulus_files import REMEDY

MAX_ERROR_DEG = 1.0  # of accuracy, and of the median drift
WORDS = {"good": "usable", "caution": "usable with care", "bad": "not usable"}


def verdict(quality: Quality, placed: pd.DataFrame) -> Verdict:
    """Not usable if most trials are excluded; usable with care if anything else is amiss."""
    total, kept = len(quality.trials), int((~quality.trials.excluded).sum())
    reasons = list(_reasons(quality, placed))
    if total == 0:
        return Verdict("bad", "This session is not usable: it has no trials.", reasons)
    passed = f"{kept} of {count(total, 'trial')} can be analysed"
    if 2 * kept < total:
        return Verdict("bad", f"This session is not usable: {passed}.", reasons)
    if reasons:
        return Verdict("caution", f"This session is usable with care: {passed}.", reasons)
    return Verdict("good", f"This session is usable: {passed}.")


def _reasons(quality: Quality, placed: pd.DataFrame) -> Iterator[str]:
    info, overall, trials = quality.session.info, quality.overall, quality.trials
    if info.outcome != "completed":
        yield f"The run {'was ' * (info.outcome == 'stopped')}{info.outcome}. {info.reason}".strip()
    excluded = trials[trials.excluded]
    for _, alike in excluded.groupby(excluded.reason.map(reason_kind), sort=False):
        others = f", and {len(alike) - 1} more for the same kind of reason" * (len(alike) > 1)
        yield f"Trial {alike.trial.iloc[0]} is excluded ({alike.reason.iloc[0]}){others}."
    if overall["accuracy_deg"] > MAX_ERROR_DEG:
        yield f"Gaze was {overall['accuracy_deg']:.2f}° off on fresh calibration points."
    if overall["drift_deg"] > MAX_ERROR_DEG:
        yield f"Gaze was a median {overall['drift_deg']:.2f}° off the opening cross."
    if overall["missed"] > 0:
        yield (
            f"{count(overall['missed'], 'retrace')} missed while a stimulus was up, in "
            f"{count((trials.missed > 0).sum(), 'trial')}. Gaze is matched to what was shown."
        )
    if "ready" in quality.flips and (late := (~quality.flips.ready).sum()):
        yield f"On {count(late, 'flip')} the clip's next frame had not been decoded in time."
    if info.retrace_locked is False:
        yield "The display was not locked to its retrace, so the times of frames are approximate."
    for problem, number in placed.problem[placed.problem != ""].value_counts().items():
        yield f"{count(number, 'trial')}: {problem}. {REMEDY}"
