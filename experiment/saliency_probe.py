"""A probe at the saliency peak of the playing clip, or at its mirror image as a control."""

from gazerig.experiment import CROSS, Dot, Scene, Steps, Tick, Trial, play, wait_for_key, watching


def run_trial(trial: Trial, probe_s: float = 0.2) -> Steps[None]:
    yield from wait_for_key(CROSS)
    due_s = trial.tick.time_s + trial.rng.uniform(1.0, 3.0)
    probe, onset_s, reaction_s = None, None, None

    def see(tick: Tick) -> None:
        nonlocal probe, onset_s, reaction_s
        if probe is None and tick.time_s >= due_s and tick.saliency and tick.saliency.peak_px:
            x_px, y_px = tick.saliency.peak_px
            if trial["place"] == "mirror":
                x_px, y_px = trial.screen.size_px[0] - x_px, trial.screen.size_px[1] - y_px
            probe = Dot((x_px, y_px), size_deg=0.6, color="black")
            trial.record(probe_x_px=x_px, probe_y_px=y_px, map_frame=tick.saliency.stimulus_frame)
        elif probe and onset_s is None:
            onset_s = tick.time_s  # this flip was the first to show it
        elif onset_s and reaction_s is None and tick.keys:
            reaction_s = tick.keys[0].time_s - onset_s

    def with_probe(scene: Scene) -> Scene:
        if probe and reaction_s is None:
            scene = scene.but(awaits=("space",))
        if probe and (onset_s is None or trial.tick.time_s < onset_s + probe_s):
            scene = scene.plus(probe).but(label="probe")
        return scene

    yield from watching(play(trial.stimulus), see, with_probe)
    trial.record(reaction_s=reaction_s)
