import h5py
import numpy as np
import pytest
from labs import CHECKOUT, Lab

from gazerig import GazerigError
from gazerig.analysis import IttiRecipe, analyze
from gazerig.analysis.recipe import read_recipe
from gazerig.saliency import ClipViewing, ModelSettings, compute

RECIPE = IttiRecipe(single_channels=False, redraws=20, resamples=100)
WITH_CHANNELS = IttiRecipe(redraws=20, resamples=100)
LEFT, RIGHT, CORNER = (56, 96), (200, 96), (250, 4)


def test_the_shipped_recipe_states_the_defaults():
    assert read_recipe(CHECKOUT / "analysis" / "itti2005.toml") == IttiRecipe()
    assert IttiRecipe(min_amplitude_deg=1).events.min_amplitude_deg == 1


def test_scores_follow_the_paper_step_by_step_through_a_blink_and_a_stall(studio):
    clip = studio.clip("a.mp4", [(30 + 4 * n, 96) for n in range(45)])
    onsets_s = 1 + np.arange(45) / 30 + 0.2 * (np.arange(45) > 20)
    stops = [(0, 128, 96), (1.3, 80, 60), (1.8, 150, 130), (2.3, 200, 90)]
    session = studio.session(
        "A",
        trials=[{"trial": 1, "stimulus": clip, "onset_s": 1.0, "offset_s": 2.7}],
        frames={"trial": 1, "time_s": onsets_s, "stimulus_frame": range(45)},
        samples=studio.samples(stops, 2.7, blinks_s=[(2.05, 2.15)]),
    )
    tables = analyze(WITH_CHANNELS, session).tables
    saccades = tables["saccades"]
    assert saccades.time_s.tolist() == pytest.approx([1.3, 1.8, 2.3], abs=0.02)
    assert saccades.frame[saccades.number == 2].item() == 20  # not 23: the display had stalled
    assert saccades.fixation_s.iloc[:2].tolist() == pytest.approx([0.45, 0.45], abs=0.03)

    with ClipViewing(studio.stimuli / clip) as viewing:
        maps = np.array([viewing.next_maps(blanked=2.05 < t < 2.15) for t in onsets_s])
    rows, columns = np.indices(maps.shape[2:])
    for saccade in saccades.itertuples():
        level = np.zeros(maps.shape[1:])
        for steps, drive in zip(
            np.diff(np.minimum(onsets_s, saccade.time_s)) / 1e-4, maps, strict=False
        ):
            level = drive + (level - drive) * 0.9998**steps
        near = np.hypot(rows - saccade.y_px // 16, columns - saccade.x_px // 16) <= 2
        ours = tables["scores"].query("saccade == @saccade.saccade").human
        np.testing.assert_allclose(ours, level[:, near].max(1) / level.max((1, 2)), atol=1e-5)


def two_clips(studio):
    return studio.clip("left1.mp4", [LEFT] * 40), studio.clip("right1.mp4", [RIGHT] * 40)


def test_every_exclusion_is_counted_and_a_held_out_observer_stays_out(studio):
    left, right = two_clips(studio)
    path = [CORNER, LEFT, (60, 96), (300, 96), LEFT, CORNER, LEFT]  # the last is after the end
    trials = [(left, path), (right, [CORNER, RIGHT]), (left, path), ("gone.mp4", path), ("", path)]
    studio.fixations("A", [*trials, (studio.image("still.png", LEFT), path)])
    studio.fixations("PA", [(left, [LEFT, CORNER])])
    studio.fixations(
        "B",
        [(left, path), (right, path)],
        trials={"practice": [True, False], "outcome": ["completed", "interrupted"]},
    )
    studio.fixations("C", [(left, path)], info={"simulated": True})
    results = analyze(RECIPE.model_copy(update={"held_out": ("PA",)}), studio.sessions)
    assert {(row["unit"], row["reason"]): row["n"] for row in results.summary["exclusions"]} == {
        ("trial", "not the first viewing"): 1,
        ("trial", "stimulus file missing"): 1,
        ("trial", "no stimulus"): 1,
        ("trial", "an image, not a clip"): 1,
        ("trial", "practice"): 1,
        ("trial", "not completed (interrupted)"): 1,
        ("trial", "simulated, among real sessions"): 1,
        ("saccade", "smaller than 2°"): 1,
        ("saccade", "target off the clip"): 1,
        ("saccade", "began after the clip had ended"): 1,
    }
    table = results.tables["table1"].set_index("group")
    assert table.n.to_dict() == {
        "All": 4,
        "First": 2,
        "First 5": 4,
        "First 10": 4,
        "A": 4,
        "left": 3,
        "right": 1,
        "PA": 1,
    }
    assert table.median_human["First"] == 1 and table.median_human["PA"] < 0.1
    assert table.paper_kl["All"] == 0.195 and np.isnan(table.paper_kl["PA"])
    assert not results.simulated and "--stimuli" in results.verdict.reasons[-1]


def test_a_labs_own_models_are_scored_beside_ours(studio):
    class CornerModel:
        def maps(self, stimulus):
            return np.pad(np.ones((10, 10)), [(0, 86), (118, 0)])

    left, right = two_clips(studio)
    studio.fixations("A", [(left, [LEFT, CORNER, LEFT]), (right, [RIGHT, CORNER, RIGHT])])
    models = {"corner": CornerModel(), "same": ModelSettings()}
    scores = (
        analyze(RECIPE, studio.sessions, models=models)
        .tables["scores"]
        .groupby("model")
        .human.agg(list)
    )
    assert scores["corner"] == [1, 0, 1, 0] and scores["same"] == scores["full"]
    with pytest.raises(GazerigError, match="built-in"):
        analyze(RECIPE, studio.sessions, models={"motion": CornerModel()})


def test_a_second_run_needs_no_model_and_the_seed_moves_only_the_controls(studio, monkeypatch):
    studio.fixations("A", [(clip, [CORNER, LEFT, RIGHT]) for clip in two_clips(studio)])
    first = analyze(RECIPE, studio.sessions).tables["saccades"]
    monkeypatch.delattr(compute, "stimulus_maps")
    assert analyze(RECIPE, studio.sessions).tables["saccades"].equals(first)
    other = analyze(RECIPE.model_copy(update={"seed": 1}), studio.sessions).tables["saccades"]
    assert other.human.equals(first.human) and not other.random.equals(first.random)


def test_online_maps_are_used_only_while_they_are_valid(tmp_path, studio):
    lab = Lab(tmp_path / "lab")
    (studio.stimuli / studio.clip("a.mp4", [(30 + 2 * n, 96) for n in range(75)])).rename(
        lab.stimuli / "a.mp4"
    )
    session = lab.run(protocol={"saliency": {}}, rig={"observer": {"saliency_pull": 0}})
    online = analyze(WITH_CHANNELS, session)
    offline = analyze(
        WITH_CHANNELS.model_copy(update={"saliency": ModelSettings(max_width_px=641)}), session
    )
    assert [r.summary["trials_with_online_maps"] for r in (online, offline)] == [1, 0]
    np.testing.assert_allclose(
        online.tables["scores"].human, offline.tables["scores"].human, atol=1e-6
    )

    with h5py.File(session.path / "session.h5", "r+") as file:
        file["saliency/1/maps"][...] = 1
    assert (analyze(RECIPE, session).tables["saccades"].auc == 0.5).all()
    with h5py.File(session.path / "session.h5", "r+") as file:
        file["saliency/1/stimulus_frame"][3] = 4
    assert analyze(RECIPE, session).summary["trials_with_online_maps"] == 0


@pytest.mark.parametrize(
    ("path", "info", "recipe", "message"),
    [
        ([LEFT, RIGHT], {"screen": {}}, RECIPE, "--px-per-deg"),
        ([LEFT, RIGHT], {"stimulus_folder": ""}, RECIPE, "file missing: 1.*--stimuli"),
        ([LEFT, LEFT], {}, RECIPE, "No saccade.*smaller than 2°: 1"),
        ([LEFT], {}, RECIPE, "No saccade.*none was found"),
        ([LEFT, RIGHT], {}, IttiRecipe(held_out=["Anne"]), 'Did you mean "Anna"'),
    ],
)
def test_what_cannot_be_analysed_is_named_and_writes_nothing(studio, path, info, recipe, message):
    studio.fixations("Anna", [(studio.clip("a.mp4", [LEFT] * 20), path)], info=info)
    with pytest.raises(GazerigError, match=message):
        analyze(recipe, studio.sessions, studio.folder / "out")
    assert not (studio.folder / "out").exists()
