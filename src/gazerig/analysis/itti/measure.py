"""Dividing Itti's analysis among the clips, and joining their scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gazerig.analysis import controls
from gazerig.analysis.controls import FULL, Models
from gazerig.analysis.itti.integrated import Recording, recording
from gazerig.analysis.itti.saccades import candidates
from gazerig.analysis.itti.scores import ClipJob, Columns, Example, score_clip
from gazerig.analysis.recipe import IttiRecipe
from gazerig.analysis.study import Study, refuse_empty
from gazerig.analysis.work import Workers
from gazerig.core.arrays import Bools

EXAMPLES = 12
ZERO_MAP = "the map was all zero"


@dataclass(frozen=True)
class Scored:
    """Saccades, and each model's columns of scores, row for row."""

    saccades: pd.DataFrame
    by_model: dict[str, Columns]

    def where(self, keep: Bools | pd.Series) -> Self:
        rows = np.flatnonzero(keep)
        by_model = {
            model: {name: values[rows] for name, values in columns.items()}
            for model, columns in self.by_model.items()
        }
        return type(self)(self.saccades.iloc[rows], by_model)

    def long(self) -> pd.DataFrame:
        """A row per saccade and model, without the redraws."""
        labels = self.saccades[["saccade", "participant", "stimulus"]]
        return pd.concat(
            labels.assign(model=model, **{k: v for k, v in columns.items() if v.ndim == 1})
            for model, columns in self.by_model.items()
        )


@dataclass(frozen=True)
class Measured:
    scored: Scored
    reasons: pd.Series  # for every candidate
    examples: list[tuple[pd.Series, Example]]
    online_trials: int


def measure(study: Study, recipe: IttiRecipe, models: Models, workers: Workers) -> Measured:
    every = candidates(study, recipe)
    kept = every[every.reason == ""].sort_values(["stimulus", "view"], kind="stable")
    refuse_empty(kept[~kept.held_out], every.reason, "saccade")
    jobs = list(_jobs(study, kept, recipe, models))
    costs = [job.file.clip.frame_count if job.file.clip else 1 for job in jobs]
    clips = workers.map(score_clip, jobs, costs, "Scoring clips")
    by_model = {
        model: {name: np.concatenate([c.by_model[model][name] for c in clips]) for name in columns}
        for model, columns in clips[0].by_model.items()
    }
    saccades = kept.drop(columns="reason").assign(
        saccade=np.arange(1, len(kept) + 1),
        frame=np.concatenate([clip.frames for clip in clips]),
        radius_px=np.concatenate([job.radii_px for job in jobs]),
    )
    starts = np.cumsum([0, *(len(clip.frames) for clip in clips)])
    examples = [
        (saccades.iloc[start + clip.example.saccade], clip.example)
        for start, clip in zip(starts, clips, strict=False)
        if clip.example
    ]
    has_map = np.isfinite(by_model[FULL]["human"])
    every.loc[kept.index[~has_map], "reason"] = ZERO_MAP
    refuse_empty(kept[has_map & ~kept.held_out], every.reason, "saccade")
    online = sum(bool(each.online) for job in jobs for each in job.recordings)
    return Measured(Scored(saccades, by_model).where(has_map), every.reason, examples, online)


def _jobs(
    study: Study, kept: pd.DataFrame, recipe: IttiRecipe, models: Models
) -> Iterator[ClipJob]:
    viewings, files = study.viewings, study.files
    pools = controls.shuffled_pools(kept[~kept.held_out], files, recipe.seed)
    illustrated = _illustrated(kept)
    recordings = dict(_recordings(study, kept, recipe))
    for name, saccades in kept.groupby("stimulus"):
        yield ClipJob(
            name,
            files[name],
            [recordings[view] for view in saccades.view.unique()],
            saccades[["x_px", "y_px"]].to_numpy(),
            viewings.px_per_deg[saccades.view].to_numpy() * recipe.aperture_deg / 2,
            pools[name],
            name in illustrated,
            recipe,
            models,
        )


def _recordings(
    study: Study, kept: pd.DataFrame, recipe: IttiRecipe
) -> Iterator[tuple[int, Recording]]:
    blinks = study.events[study.events.kind == "blink"]
    blinks_s, blinks_of = blinks[["onset_s", "offset_s"]].to_numpy(), blinks.groupby("view").indices
    times_s, saccades_of = kept.time_s.to_numpy(), kept.groupby("view").indices
    for view in study.viewings.loc[list(saccades_of)].itertuples():
        own_blinks_s = blinks_s[blinks_of.get(view.Index, [])]
        own_times_s, session = times_s[saccades_of[view.Index]], study.sessions[view.session]
        yield (
            view.Index,
            recording(session, view.trial, view.frames, own_blinks_s, own_times_s, recipe.saliency),
        )


def _illustrated(kept: pd.DataFrame) -> set[str]:
    """The first clip of each class, then the second of each, and so on."""
    clips = kept.drop_duplicates("stimulus")
    turn = clips.groupby("stimulus_class").cumcount().to_numpy()
    return set(clips.stimulus.iloc[np.argsort(turn, kind="stable")[:EXAMPLES]])
