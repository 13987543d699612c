import numpy as np
import pytest
from labs import CHECKOUT, Lab
from PIL import Image

from gazerig import GazerigError
from gazerig.analysis import ParkhurstRecipe, analyze
from gazerig.analysis.recipe import read_recipe
from gazerig.saliency import fixation_weighted, read_image, still_map

RECIPE = ParkhurstRecipe(resamples=200)


def test_the_shipped_recipe_states_the_defaults_and_a_changed_one_keeps_its_model(tmp_path):
    assert read_recipe(CHECKOUT / "analysis" / "parkhurst2002.toml") == ParkhurstRecipe()
    path = tmp_path / "recipe.toml"
    path.write_text('analysis = "parkhurst2002"\n[saliency]\nchannels = ["colour"]', "utf-8")
    assert read_recipe(path).saliency.normalisation == "maxnorm"
    path.write_text('analysis = "parkhurst2002"\nfixation = 3', "utf-8")
    with pytest.raises(GazerigError, match='Did you mean "fixations"'):
        read_recipe(path)


def test_equations_1_and_2_against_their_plain_statement(studio):
    rng = np.random.default_rng(0)
    images = [studio.image(f"a{n}.png", rng.uniform(20, 170, 2)) for n in range(5)]
    cells = rng.integers((3, 3), (13, 9), (5, 2, 2))  # image, fixation, column and row
    studio.fixations("A", list(zip(images, 16 * cells + 8, strict=True)))
    tables = analyze(RECIPE, studio.sessions).tables
    maps = [still_map(read_image(studio.stimuli / name)) for name in images]

    first = tables["first_fixation"].iloc[0]
    assert first.saliency == pytest.approx(
        np.mean([m[c[0, 1], c[0, 0]] for m, c in zip(maps, cells, strict=True)])
    )
    bootstrap = np.mean([rng.choice(each.ravel(), 200_000) for each in maps], axis=0)
    assert (first.chance, first.chance_se) == pytest.approx(
        (bootstrap.mean(), bootstrap.std()), rel=0.01
    )

    def adjusted(image, number, sigma_deg, on=None):
        column, row = cells[image, 0] if number == 2 else (7.5, 5.5)
        weighted = fixation_weighted(
            maps[image if on is None else on], row, column, sigma_deg * 10 / 16
        )
        return weighted[tuple(cells[image, number - 1, ::-1])] - weighted.mean()

    def best(among):
        return max(
            np.arange(1, 41) / 2, key=lambda sigma: sum(adjusted(i, 1, sigma) for i in among)
        )

    every = set(range(5))
    sigma_deg = best(every)
    ours = tables["weighted_saliency"].query("number == 2").set_index("weighting").adjusted
    expected = {
        "fixation-centred": [adjusted(i, 2, sigma_deg) for i in every],
        "fixation-centred, cross-validated": [adjusted(i, 2, best(every - {i})) for i in every],
        "fixation-centred, on other images' maps": [
            adjusted(i, 2, sigma_deg, j) for i in every for j in every - {i}
        ],
    }
    assert tables["sigmas"].sigma_deg.item() == sigma_deg
    for name, scores in expected.items():
        assert ours[name] == pytest.approx(np.mean(scores), abs=1e-3)


def test_the_first_fixation_is_the_first_after_the_cross_even_if_a_blink_splits_that(studio):
    stops = [(0, 131, 96), (1.5, 60, 50), (2, 400, 50), (2.5, 200, 150)]
    session = studio.session(
        "A",
        trials=[
            {
                "trial": 1,
                "stimulus": studio.image("a.png", (60, 50)),
                "onset_s": 1.0,
                "offset_s": 3.0,
            }
        ],
        samples=studio.samples(stops, 3, blinks_s=[(1.1, 1.2)]),
    )
    fixations = analyze(RECIPE, session).tables["fixations"]
    columns = ["number", "x_px", "previous_x_px"]
    np.testing.assert_allclose(fixations[columns], [(1, 60, 131), (3, 200, 400)], atol=1)


def test_gaze_is_moved_from_the_screen_into_a_shrunken_image(studio):
    screen = {"width_px": 128, "height_px": 200, "px_per_deg": 5}
    studio.fixations(
        "A", [(studio.image("a.png", (60, 50)), [(30, 52 + 25)])], info={"screen": screen}
    )
    fixation = analyze(RECIPE, studio.sessions).tables["fixations"].iloc[0]
    assert (fixation.x_px, fixation.y_px, fixation.px_per_deg) == (60, 50, 10)


def test_a_transparent_image_is_mapped_on_the_background_that_it_was_shown_on(studio):
    image = Image.new("RGBA", (256, 192))
    image.paste((0, 0, 0, 255), (40, 80, 72, 112))
    image.paste((128, 128, 128, 255), (184, 80, 216, 112))  # unseen on the usual grey
    image.save(studio.stimuli / "a.png")
    info = {"settings": {"protocol": {"background": "#000000"}}}
    studio.fixations("A", [("a.png", [(200, 96), (56, 96)])], info=info)
    on_grey_square, on_black_square = analyze(RECIPE, studio.sessions).tables["scores"].saliency[:2]
    assert on_grey_square > 80 and on_black_square < 20


def test_tests_are_made_where_they_can_be(studio):
    rng = np.random.default_rng(0)
    discs = {
        f"{kind}{n}.png": rng.uniform(30, 160, 2) for kind in ("hit", "miss") for n in range(3)
    }
    images = [studio.image(name, disc) for name, disc in discs.items()]
    Image.new("RGB", (256, 192), "grey").save(studio.stimuli / "hit9.png")
    for observer, seen in {
        "A": images,
        "B": images,
        "C": [*images, "hit9.png"],
        "D": images[:3],
    }.items():
        aims = [discs.get(name, (9, 9)) if "hit" in name else (240, 180) for name in seen]
        studio.fixations(
            observer, [(n, rng.normal(aim, 3, (3, 2))) for n, aim in zip(seen, aims, strict=True)]
        )
    results = analyze(RECIPE, studio.sessions)
    anova = results.tables["figure4_anova"].iloc[0]
    assert (anova.observers, anova.df_error, anova.paper_f) == (3, 2, 5.12) and anova.p < 0.05
    assert results.tables["figure4_post_hoc"].higher.item() == "hit"
    assert len(results.tables["figure12_anova"]) == 3
    assert results.summary["exclusions"] == [
        {"unit": "fixation", "reason": "the map was flat", "n": 3}
    ]
    assert not [name for name in analyze(RECIPE, studio.sessions / "A").tables if "anova" in name]


def test_with_no_geometry_only_what_needs_degrees_is_left_out(studio):
    studio.fixations("A", [(studio.image("a.png", (56, 56)), [(56, 56)])], info={"screen": {}})
    results = analyze(RECIPE, studio.sessions)
    assert results.summary["first_fixation_saliency"] > 50 and "sigmas" not in results.tables


@pytest.mark.parametrize("pull", [0, 1])
def test_only_a_simulated_observer_who_is_drawn_to_saliency_beats_the_shuffled_control(
    tmp_path, studio, pull
):
    lab, rng = Lab(tmp_path / "lab"), np.random.default_rng(0)
    for n in range(8):  # salient near the centre, as photographs are
        picture = Image.fromarray(studio.picture(rng.normal((128, 96), 35)))
        picture.resize((640, 480)).save(lab.stimuli / f"{n}.jpg")
    protocol = {"paradigm": "parkhurst2002", "parameters": {"duration_s": 3, "blank_s": 0.1}}
    protocol |= {"saliency": {"preset": "parkhurst2002"}} if pull else {}
    session = lab.run(protocol=protocol, rig={"observer": {"saliency_pull": pull}})
    results = analyze(RECIPE, session)
    low, high = results.summary["shuffled_auc_interval"]
    assert results.simulated and (low > 0.55 if pull else low < 0.5 < high)
