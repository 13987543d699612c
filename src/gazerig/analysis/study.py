"""From sessions to the viewings that a recipe keeps, with a reason for each that it does not."""

from collections import Counter
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazerig.analysis.recipe import Recipe
from gazerig.analysis.shown import Library, Stimulus, in_stimulus_px, shown_frames
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.parallel import core_count
from gazerig.sessions.eye_events import analysed_events
from gazerig.sessions.quality import trial_quality
from gazerig.sessions.session import Session
from gazerig.sessions.stimulus_files import REMEDY
from gazerig.stimuli.lists import stimulus_class

LABELS = ["session", "participant", "trial", "stimulus", "stimulus_class"]
NO_CLASS = "unclassified"
MAX_READERS = 4  # each holds one session's samples


@dataclass(frozen=True)
class Study:
    """A row of `viewings` is a trial that was kept. `events` name theirs in the column `view`."""

    sessions: dict[str, Session]
    viewings: pd.DataFrame
    events: pd.DataFrame  # in the stimulus's own pixels
    excluded: pd.DataFrame  # a row per trial

    @property
    def files(self) -> dict[str, Stimulus]:
        return dict(
            sorted(dict(zip(self.viewings.stimulus, self.viewings.file, strict=True)).items())
        )

    @property
    def simulated(self) -> bool:
        return any(self.sessions[name].info.simulated for name in self.viewings.session.unique())


def session_names(sessions: Sequence[Session]) -> dict[str, Session]:
    """Each session by its folder's name, numbered where that is not enough."""
    named: dict[str, Session] = {}
    taken: set[str] = set()
    for session in sessions:
        name = folder = session.path.resolve().name
        number = 1
        while name.casefold() in taken:
            name = f"{folder}-{(number := number + 1)}"
        taken.add(name.casefold())
        named[name] = session
    return named


def gather(sessions: Sequence[Session], recipe: Recipe, library: Library) -> Study:
    """Go through the sessions, oldest first, keeping their events and not their samples."""
    participants = [session.info.participant for session in sessions]
    for name in set(recipe.held_out) - set(participants):
        hint = did_you_mean(name, participants) or " Take it out of the recipe."
        raise GazerigError(f'held_out names "{name}", who has no session here.{hint}')
    named = session_names(sessions)
    has_real = not all(session.info.simulated for session in sessions)
    in_order = sorted(named.items(), key=lambda item: item[1].info.started)
    seen: set[tuple[str, str, str]] = set()
    viewings, events, excluded, count = [], [], [], 0
    with closing(_read_ahead([session for _, session in in_order], recipe)) as reading:
        for (name, stored), gaze in zip(in_order, reading, strict=True):
            session = replace(stored)  # a copy, whose tables are let go after this turn
            trials = _labelled_trials(name, session, library)
            if has_real and session.info.simulated:
                trials["reason"] = "simulated, among real sessions"
            else:
                trials["reason"] = _reasons(session, trials, gaze.result().faults, recipe, seen)
            excluded.append(trials.loc[trials.reason != "", [*LABELS, "reason"]])
            kept = trials[trials.reason == ""]
            if len(kept):
                kept = kept.set_axis(range(count, count := count + len(kept)))
                viewings.append(_viewings(session, kept, gaze.result(), recipe))
                found = in_stimulus_px(gaze.result().events, kept)
                events.append(found.assign(view=found.trial.map(pd.Series(kept.index, kept.trial))))
    left_out = pd.concat(excluded, ignore_index=True)
    if not viewings or pd.concat(viewings).held_out.all():
        raise GazerigError(_nothing_left(left_out))
    return Study(
        named, _told_apart(pd.concat(viewings)), pd.concat(events, ignore_index=True), left_out
    )


class _Gaze(NamedTuple):
    faults: pd.Series  # for each trial, what is wrong with it, or ""
    events: pd.DataFrame
    as_given: bool  # there were no samples


def _read_ahead(sessions: list[Session], recipe: Recipe) -> Generator[Future[_Gaze], None, None]:
    """On threads, so that gaze is filtered while the stimuli are being probed."""

    def read(session: Session) -> _Gaze:
        faults = trial_quality(session, recipe.quality).reason
        return _Gaze(faults, analysed_events(session, recipe.events), session.samples.empty)

    pool = ThreadPoolExecutor(min(core_count(), MAX_READERS))
    try:
        yield from [pool.submit(read, replace(session)) for session in sessions]
    finally:
        pool.shutdown(cancel_futures=True)


def _labelled_trials(name: str, session: Session, library: Library) -> pd.DataFrame:
    trials = library.placed_trials(session)
    classes = map(stimulus_class, trials.stimulus, trials.stimulus_class)
    return trials.assign(
        session=name,
        participant=session.info.participant,
        stimulus_class=pd.array([label or NO_CLASS for label in classes], "str"),
    )


def _reasons(
    session: Session,
    trials: pd.DataFrame,
    faults: pd.Series,
    recipe: Recipe,
    seen: set[tuple[str, str, str]],
) -> list[str]:
    """The first reason to leave out each trial, or "". Adds what was shown to `seen`."""
    reasons = []
    for trial, fault in zip(trials.itertuples(), faults, strict=True):
        key = trial.participant, trial.stimulus, trial.file.sha256 if trial.file else ""
        reasons.append(_by_design(trial, recipe, key in seen) or fault or trial.problem)
        if trial.outcome == "completed" or not np.isnan(session.trials.onset_s[trial.Index]):
            seen.add(key)
    return reasons


def _by_design(trial: Any, recipe: Recipe, was_seen: bool) -> str:
    needs_clips = recipe.analysis == "itti2005"
    if not trial.stimulus:
        return "no stimulus"
    if trial.file and needs_clips != bool(trial.file.clip):
        return "an image, not a clip" if needs_clips else "a clip, not an image"
    if trial.practice:
        return "practice"
    if recipe.first_viewings_only and (trial.viewing > 1 or was_seen):
        return "not the first viewing"
    return "held out" if trial.participant in recipe.held_out and not needs_clips else ""


def _viewings(session: Session, trials: pd.DataFrame, gaze: _Gaze, recipe: Recipe) -> pd.DataFrame:
    screen = session.screen
    if not screen.has_degrees and (recipe.analysis == "itti2005" or not gaze.as_given):
        raise GazerigError(
            f"{session.path} does not state its viewing geometry, and saccades are measured in "
            "degrees. Import it again with --px-per-deg."
        )
    scale = np.array([file.size_px[0] for file in trials.file]) / trials.width_px
    return trials[[*LABELS, "file", "onset_s", "offset_s"]].assign(
        held_out=session.info.participant in recipe.held_out,
        px_per_deg=scale * (screen.length_px(1) if screen.has_degrees else np.nan),
        frames=pd.Series(list(shown_frames(session, trials)), trials.index, object),
        as_given=gaze.as_given,
    )


def _told_apart(viewings: pd.DataFrame) -> pd.DataFrame:
    """Different files of one name, as in two stimulus folders, are different stimuli."""
    marks = viewings.file.map(lambda file: f" ({file.sha256[:8]})")
    shared = marks.groupby(viewings.stimulus).transform("nunique") > 1
    return viewings.assign(stimulus=viewings.stimulus.mask(shared, viewings.stimulus + marks))


def _nothing_left(excluded: pd.DataFrame) -> str:
    counts = Counter(map(reason_kind, excluded.reason))
    listed = "; ".join(f"{reason}: {count}" for reason, count in counts.most_common())
    lost = any(reason.startswith("stimulus file") for reason in counts)
    remedy = REMEDY if lost else "Check the recipe, and the sessions with `gazerig report`."
    return f"No trial is left to analyse ({listed or 'there are none in the group'}). {remedy}"


def refuse_empty(kept: pd.DataFrame, reasons: pd.Series, unit: str) -> None:
    """`reasons` has a row for every saccade or fixation, which is "" if it is among the `kept`."""
    if kept.empty:
        listed = "; ".join(f"{why}: {n}" for why, n in reasons.value_counts().items() if why)
        raise GazerigError(
            f"No {unit} is left to analyse ({listed or 'none was found'}). "
            "Check the gaze and its geometry with `gazerig report`."
        )


def reason_kind(reason: str) -> str:
    """A trial's first reason without its particulars, so that trials can be counted by it.

    >>> reason_kind("calibration 3 failed its limits; trace quality: 42.0% of gaze lost")
    'calibration failed its limits'
    """
    words = reason.split(";")[0].split(":")[0].split()
    return " ".join(word for word in words if not word.isdigit())
