"""Finding a trial's stimulus, and drawing on it."""

import numpy as np

from gazerig.render.overlays import heat_overlay, map_overlay, scanpath_overlay
from gazerig.sessions.stimulus_files import StimulusFinder
from gazerig.stimuli.files import file_sha256

GREY = np.full((90, 120, 3), 128, np.uint8)


def test_a_moved_file_is_found_by_its_content_and_a_changed_one_is_not_taken(studio):
    original, session = studio.stimuli / studio.image("a.png", (9, 9)), studio.session("A")
    sha256 = file_sha256(original)
    assert StimulusFinder().find(session, "a.png", sha256).path == original
    (archive := studio.folder / "archive").mkdir()
    moved = original.rename(archive / "renamed.png")
    assert StimulusFinder().find(session, "a.png", sha256).problem == "missing"
    studio.image("a.png", (99, 99))
    assert StimulusFinder().find(session, "a.png", sha256).problem == "changed"
    assert StimulusFinder(archive).find(session, "a.png", sha256).path == moved
    assert StimulusFinder(archive).find(session, "C:\\lab\\Renamed", "").path == moved


def test_overlays_mark_the_right_place_and_leave_the_rest():
    points, peak = [(90, 30), (np.nan, np.nan)], np.zeros((9, 12))
    peak[2:4, 8:10] = 1
    for drawn in (
        heat_overlay(GREY, points, 4),
        scanpath_overlay(GREY, points),
        map_overlay(GREY, peak),
    ):
        np.testing.assert_allclose(
            np.argwhere((drawn != 128).any(axis=2)).mean(axis=0), (30, 90), atol=1
        )
    assert (GREY == 128).all()
    assert (heat_overlay(GREY, [], 4) == 128).all() and (scanpath_overlay(GREY, []) == 128).all()
