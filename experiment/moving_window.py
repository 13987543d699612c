"""A moving window: the stimulus, image or clip, is visible only around the gaze."""

from gazerig.experiment import BrokenTrial, Steps, Trial, fixate, play


def run_trial(trial: Trial, window_deg: float = 6.0, duration_s: float = 4.0) -> Steps[None]:
    if not (yield from fixate(timeout_s=5.0)):
        raise BrokenTrial("no fixation on the cross")
    # trial.scotoma hides that disc instead.
    yield from trial.moving_window(play(trial.stimulus, duration_s), size_deg=window_deg)
