"""Pro- and antisaccades: green means look at the dot, and red means look away from it."""

from gazerig.experiment import (
    BLANK,
    BrokenTrial,
    Circle,
    Cross,
    Dot,
    Scene,
    Steps,
    Trial,
    fixate,
    show,
    wait_for_gaze,
)


def run_trial(trial: Trial, eccentricity_deg: float = 8.0) -> Steps[None]:
    is_anti = trial["task"] == "anti"
    x_deg = eccentricity_deg * (-1 if trial["side"] == "left" else 1)
    dot_px, mirror_px = trial.px(x_deg), trial.px(-x_deg)
    right_px, wrong_px = (mirror_px, dot_px) if is_anti else (dot_px, mirror_px)

    cue = Scene(Cross(color="red" if is_anti else "lime"), label="cue")
    if not (yield from fixate(cue, hold_s=trial.rng.uniform(0.5, 1.0))):
        raise BrokenTrial("no fixation on the cue")

    # look_at_px only tells the simulated observer what to do.
    target = Scene(Dot(dot_px), label="target", marker=1, look_at_px=right_px)
    regions = [Circle(at_px, eccentricity_deg * 0.75) for at_px in (right_px, wrong_px)]
    look = yield from wait_for_gaze(target, *regions, timeout_s=1.0)
    if look is None:
        raise BrokenTrial("no saccade")
    trial.record(correct=look.region == 0, latency_s=look.reaction_s)

    yield from show(target, 0.3)
    yield from show(BLANK, 0.3)
