"""What a paradigm is handed for each trial."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.scene import Box, Dot, Item, Picture, Point, Scene, Surround
from gazerig.core.settings import validate_settings
from gazerig.core.tables import Value
from gazerig.experiment.drift import check_drift
from gazerig.experiment.engine import Engine
from gazerig.experiment.helpers import BLANK, CROSS, until
from gazerig.experiment.plan import PlannedTrial
from gazerig.experiment.tick import Steps, Tick, steps, watching
from gazerig.sessions.layout import COLUMNS
from gazerig.stimuli.catalogue import Placement

T = TypeVar("T")

OWN_COLUMNS = {*COLUMNS["trials"], "planned", "block", "cadence", "shown_s", "link_lost"}
OWN_COLUMNS |= {"reason", "run_again", "tick"}
_WHOLE_SCREEN_DEG = 170


class BrokenTrial(Exception):
    """Raise this, with the reason, to end a trial and run it again at the end of its block."""


class DriftError(BrokenTrial):
    """The calibration no longer holds."""


class Trial:
    def __init__(
        self, engine: Engine, number: int, planned: PlannedTrial, stimulus: Picture | None
    ) -> None:
        self.number = number
        self.is_practice = planned.is_practice
        self.screen = engine.design.screen
        self.rng = np.random.default_rng([engine.design.seed, 2, number])
        """A paradigm's only source of chance, so that a replay makes the same choices."""
        self.recorded: dict[str, object] = {}
        self._engine, self._variables, self._stimulus = engine, planned.variables, stimulus

    def __getitem__(self, name: str) -> Value:
        """A column of the stimulus list, or a condition."""
        if name not in self._variables:
            known = did_you_mean(name, self._variables) or f" It has: {list(self._variables)}."
            raise GazerigError(f'The trial has no variable "{name}".{known}')
        return self._variables[name]

    @property
    def stimulus(self) -> Picture:
        """The trial's image or clip, placed and ready."""
        if self._stimulus is None:
            raise GazerigError("The paradigm needs a stimulus. Name a folder with --stimuli.")
        return self._stimulus

    @property
    def tick(self) -> Tick:
        """The latest flip and what came with it."""
        return self._engine.tick

    def px(self, x_deg: float, y_deg: float = 0.0) -> Point:
        """The point that lies this far right of and below the screen's centre."""
        x_px, y_px = self.screen.to_px(x_deg, y_deg)
        return float(x_px), float(y_px)

    def picture(self, name: Value, **placement: float) -> Picture:
        """A file named in the stimulus list or in `stimuli.extra`, placed as in a protocol."""
        catalogue, name = self._engine.design.catalogue, str(name).replace("\\", "/")
        if name not in catalogue:
            hint = did_you_mean(name, catalogue) or " Add it to the protocol's stimuli.extra."
            raise GazerigError(f'"{name}" is not among the pictures.{hint}')
        place = validate_settings(Placement, placement, f"The picture {name}")
        return Picture(catalogue[name], place.rect(catalogue[name], self.screen))

    def record(self, **values: Any) -> None:
        """Add numbers, text, yes or no, or None to this trial's row of the trials table."""
        plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}
        for name, value in plain.items():
            if name in OWN_COLUMNS:
                raise GazerigError(f'The trials table has its own "{name}". Use another name.')
            if not isinstance(value, str | int | float | None):
                raise GazerigError(f"{name}={value!r} cannot be recorded. Give a number or text.")
        self.recorded |= plain
        self._engine.recorder.row("trials", self.number, **plain)

    @steps
    def prepare(self, *items: Item, scene: Scene = BLANK) -> Steps[None]:
        """Show `scene` until the items can be drawn at once: pictures must be, text should be."""
        if items:
            self._engine.prepare(items)
        yield from until(scene, lambda tick, onset_s: tick.ready or None)

    @steps
    def realign(self, key: str | None = None) -> Steps[None]:
        """Show the central cross, wait for `key`, and shift gaze so that it lies on the cross.

        A shift past the procedure's limit is never made: the trial is run again, recalibrated.
        """
        drift = yield from check_drift(self._engine, CROSS, key)
        if drift.problem:
            raise DriftError(drift.problem)
        self._engine.gaze.realign(drift.correction_px)

    @steps
    def follow_gaze(
        self, inner: Steps[T], draw: Callable[[Point | None], Iterable[Item]]
    ) -> Steps[T]:
        """Run steps with `draw(gaze_px)` in front of them. It gets None for no fresh gaze."""

        def change(scene: Scene) -> Scene:
            return scene.plus(*draw(self.tick.gaze_px)).but(follows_gaze=True)

        return (yield from watching(inner, change=change))

    @steps
    def moving_window(self, inner: Steps[T], size_deg: float) -> Steps[T]:
        """Hide all but a disc around the gaze; in a blink or with stale gaze, hide everything."""
        return (yield from self._masked(inner, Surround, size_deg))

    @steps
    def scotoma(self, inner: Steps[T], size_deg: float) -> Steps[T]:
        """Hide a disc around the gaze; in a blink or with stale gaze, hide everything."""
        return (yield from self._masked(inner, Dot, size_deg))

    def _masked(self, inner: Steps[T], mask: type[Dot | Surround], size_deg: float) -> Steps[T]:
        color = self._engine.design.protocol.background
        cover = Box(None, _WHOLE_SCREEN_DEG, _WHOLE_SCREEN_DEG, color=color)
        return self.follow_gaze(
            inner, lambda at_px: [mask(at_px, size_deg, color=color) if at_px else cover]
        )
