"""A whole session as steps: instructions, calibrations, breaks and trials."""

import gc
from collections import Counter
from typing import Any

from gazerig.core.errors import GazerigError
from gazerig.core.scene import Picture, Scene, Text
from gazerig.core.settings import validate_settings
from gazerig.experiment.calibrator import Calibrator
from gazerig.experiment.design import Design
from gazerig.experiment.engine import Engine
from gazerig.experiment.helpers import BLANK, show, until, wait_for_key
from gazerig.experiment.operator import Requests
from gazerig.experiment.paradigm import Paradigm, named_among
from gazerig.experiment.plan import PlannedTrial
from gazerig.experiment.targets import wait_for_link
from gazerig.experiment.tick import Steps, Tick, refuse_forgotten_steps, watching
from gazerig.experiment.tracker_calibrator import TrackerCalibrator
from gazerig.experiment.trial import OWN_COLUMNS, BrokenTrial, DriftError, Trial
from gazerig.sessions.layout import NONE
from gazerig.stimuli.cadence import describe_cadence
from gazerig.stimuli.catalogue import Placement

_FAREWELL_S = 1.5
_ONE_MOMENT = Scene(Text("One moment, please."), label="wait")


class _EndedByOperatorError(Exception):
    pass


def placed_stimulus(design: Design, planned: PlannedTrial) -> Picture | None:
    """A trial's stimulus, where its row of the list or else the protocol puts it."""
    if not planned.stimulus:
        return None
    listed = named_among(planned.variables, Placement)
    restated = {name.split("_")[0] for name in listed}
    general = {k: v for k, v in design.protocol.stimuli if k in Placement.model_fields}
    given = {k: v for k, v in general.items() if k.split("_")[0] not in restated} | listed
    media = design.catalogue[planned.stimulus]
    place = validate_settings(Placement, given, f"The list's row for {planned.stimulus}")
    return Picture(media, place.rect(media, design.screen))


class Director:
    def __init__(self, engine: Engine, paradigm: Paradigm) -> None:
        self._engine, self._paradigm = engine, paradigm
        self._design, self._recorder = engine.design, engine.recorder
        self._calibrator = (TrackerCalibrator if engine.design.tracker_calibrates else Calibrator)(
            engine
        )
        self._requests = Requests(paused=self._design.operator == "console")
        self._number = self._design.first_trial
        self._trials_on_fit = 0
        done = set(self._design.done)
        self._queue = [place for place in range(len(self._design.plan)) if place not in done]
        self._breakages: Counter[int] = Counter()

    def session(self) -> Steps[None]:
        return watching(self._session(), self._requests.hear)

    def _session(self) -> Steps[None]:
        protocol = self._design.protocol
        if not self._design.needs_calibration:
            self._engine.gaze.use(lambda points_px: points_px, NONE)
        yield BLANK
        yield from self._hold("setup")
        yield from self._tell("instructions", protocol.instructions)
        if self._design.needs_calibration and self._number == 1:
            yield from self._calibrator.practise()
        while self._queue:
            yield from self._get_ready()
            yield from self._run_next_trial()
        yield from self._calibrator.check_after_trials()
        self._recorder.message("stage", "farewell")
        yield from show(Scene(Text(protocol.farewell), label="farewell"), _FAREWELL_S)

    def _tell(self, stage: str, text: str) -> Steps[None]:
        if text:
            self._recorder.message("stage", stage)
            yield from wait_for_key(Scene(Text(text.strip()), label=stage), ("space", "click"))

    def _hold(self, stage: str) -> Steps[None]:
        if self._requests.paused:
            self._recorder.message("stage", stage)
            yield from until(_ONE_MOMENT, lambda *_: None if self._requests.paused else True)
            self._requests.check_drift = True

    def _get_ready(self) -> Steps[None]:
        """Do what is due between trials, until nothing more is."""
        requests, gaze = self._requests, self._engine.gaze
        can_calibrate = self._design.needs_calibration
        while True:
            if requests.paused:
                yield from self._hold("paused")
            elif self._engine.tick.link_lost:
                self._recorder.message("stage", "link lost")
                yield from wait_for_link(_ONE_MOMENT)
            elif can_calibrate and self._trials_on_fit >= self._design.procedure.every_trials:
                yield from self._calibrator.check_after_trials()
                yield from self._tell("break", self._design.protocol.break_text)
                yield from self._calibrate()
            elif can_calibrate and (requests.recalibrate or not gaze.is_calibrated):
                yield from self._calibrate()
            elif can_calibrate and requests.check_drift:
                requests.check_drift = False
                self._recorder.message("stage", "drift check")
                if problem := (yield from self._calibrator.check_drift()):
                    self._recalibrate_because(problem)
            else:
                return

    def _calibrate(self) -> Steps[None]:
        yield from self._calibrator.calibrate()
        self._trials_on_fit = 0
        self._requests.recalibrate = self._requests.check_drift = False

    def _recalibrate_because(self, problem: str) -> None:
        self._recorder.message("drift", f"Recalibrating: {problem}.")
        self._requests.recalibrate = True

    def _run_next_trial(self) -> Steps[None]:
        engine, number, place = self._engine, self._number, self._queue.pop(0)
        planned = self._design.plan[place]
        stimulus = placed_stimulus(self._design, planned)
        trial = Trial(engine, number, planned, stimulus)
        parameters = self._design.protocol.parameters
        arguments = self._paradigm.arguments(parameters, planned.variables, "parameters")
        yield from trial.prepare(*[stimulus] if stimulus else [])
        yield from self._calibrator.begin_recording(number)

        self._recorder.message("stage", "trial")
        self._recorder.row("trials", number, **self._opening_row(place, stimulus))
        engine.enter_trial(number, stimulus)
        try:
            yield from watching(self._paradigm.run_trial(trial, **arguments), self._supervise)
            outcome, reason = "completed", ""
        except _EndedByOperatorError as command:
            outcome, reason = {"skip": "skipped", "repeat": "repeated"}[str(command)], ""
            self._queue[:0] = [place] * (outcome == "repeated")
        except BrokenTrial as broken:
            outcome, reason = "broken", str(broken)
            self._run_again(place, broken)
        refuse_forgotten_steps()
        again = place in self._queue
        self._recorder.row("trials", number, outcome=outcome, reason=reason, run_again=again)
        self._number += 1
        self._trials_on_fit += not planned.is_practice and not again
        engine.enter_trial(NONE, None)

        yield BLANK  # first, so that none of what follows prolongs the trial's last frame
        ending = {"stimulus": planned.stimulus, "outcome": outcome}
        yield from self._calibrator.end_recording({**planned.variables, **trial.recorded, **ending})
        engine.prepare(())
        self._recorder.journal.sync_soon()
        gc.collect()

    def _opening_row(self, place: int, stimulus: Picture | None) -> dict[str, Any]:
        planned = self._design.plan[place]
        row: dict[str, Any] = {
            "trial": self._number,
            "planned": place,
            "block": planned.block,
            "practice": planned.is_practice,
            "stimulus": planned.stimulus,
            "stimulus_class": planned.stimulus_class,
            "calibration": self._engine.gaze.calibration,
            "outcome": "interrupted",  # until it is seen to end
            "reason": "",
            "run_again": False,
            "link_lost": False,
        }
        if stimulus:
            row |= {"stimulus_sha256": stimulus.media.sha256, **stimulus.rect._asdict()}
        if stimulus and stimulus.is_clip:
            row["cadence"] = describe_cadence(stimulus.media, self._design.refresh_hz)
        variables = planned.variables.items()
        return row | {f"listed_{k}" if k in OWN_COLUMNS else k: v for k, v in variables}

    def _supervise(self, tick: Tick) -> None:
        if tick.link_lost:
            self._recorder.row("trials", self._number, link_lost=True)
        for command in tick.commands:
            # One that names its trial cannot hit the next by coming late.
            word, _, number = command.partition(" ")
            if word in ("skip", "repeat") and number in ("", str(self._number)):
                raise _EndedByOperatorError(word)

    def _run_again(self, place: int, broken: BrokenTrial) -> None:
        self._breakages[place] += 1
        may_retry = self._breakages[place] < self._design.protocol.order.max_attempts
        if isinstance(broken, DriftError):
            if not may_retry and self._design.operator == "nobody":
                raise GazerigError(f"Recalibrating did not help: {broken}. Check the tracker.")
            self._recalibrate_because(str(broken))
            self._queue.insert(0, place)
        elif may_retry:
            plan = self._design.plan
            same_block = sum(plan[other].block == plan[place].block for other in self._queue)
            self._queue.insert(same_block, place)
