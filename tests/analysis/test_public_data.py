"""Against an independent NumPy rendering of both analyses."""

import pytest

from gazerig.analysis import IttiRecipe, ParkhurstRecipe, analyze
from gazerig.sessions.importers import ImportOptions, import_files


def imported(folder, stimuli, px_per_deg, out):
    options = ImportOptions(stimuli=folder / stimuli, px_per_deg=px_per_deg)
    return import_files([folder / "fixations.csv"], out, options)


def test_osie(shared, tmp_path):
    sessions = imported(shared / "data" / "osie", "images", 24, tmp_path)
    summary = analyze(ParkhurstRecipe(fixations=4), sessions).summary
    assert summary["fixations"] == 27_824
    assert summary["first_fixation_saliency"] == pytest.approx(48.4, abs=0.2)
    assert summary["chance_saliency"] == pytest.approx(29.2, abs=0.2)
    adjusted = summary["chance_adjusted"]
    assert adjusted.pop("full") == pytest.approx([19.2, 23.4, 22.6, 21.9], abs=0.2)
    assert [scores[0] for scores in adjusted.values()] == pytest.approx([13.1, 15.3, 10.9], abs=0.2)


def test_faces(shared, tmp_path):
    sessions = imported(shared / "data" / "faces", "clips", 45.8, tmp_path)
    summary = analyze(IttiRecipe(single_channels=False), sessions, cores=1).summary
    assert summary["saccades"] == pytest.approx(3087, abs=10)
    assert (summary["median_human"], summary["median_random"]) == pytest.approx(
        (0.70, 0.31), abs=0.03
    )
    assert summary["kl"] == pytest.approx(0.46, abs=0.05)
