import numpy as np
import pytest

from gazerig import GazerigError
from gazerig.analysis import region_measures

HEADER = "stimulus,region,left_px,top_px,width_px,height_px"
MEASURES = ["dwell_s", "first_entry_s", "visits"]


def measured(studio, text):
    path = studio.folder / "regions.csv"
    path.write_text(text, encoding="utf-8")
    return region_measures(studio.sessions, path).set_index("region")[MEASURES]


def test_static_regions_in_the_stimulus_and_on_the_screen(studio, caplog):
    path = [(200, 150), (102, 12), (120, 30), (200, 150), (120, 30)]  # the image starts at 100, 10
    screen = {"width_px": 456, "height_px": 212, "px_per_deg": 10}
    studio.fixations("A", [(studio.image("a.png", (9, 9)), path)], info={"screen": screen})
    rows = [
        "a.png,box,0,0,40,40,",
        "a,round,0,0,40,40,ellipse",
        ",screen,0,0,40,40,",
        "b.png,other,0,0,9,9,",
    ]
    table = measured(studio, "\n".join([f"{HEADER},shape", *rows]))
    assert len(table) == 3 and 'no trial showed "b.png"' in caplog.text
    np.testing.assert_allclose(
        table.loc[["box", "round", "screen"]], [(0.75, 0.25, 2), (0.5, 0.5, 2), (0, np.nan, 0)]
    )


def test_a_moving_region_passes_under_a_still_eye_on_the_frames_really_shown(studio):
    onsets_s = 100 + np.arange(30) / 30 + 0.1 * (np.arange(30) > 10)
    frames = {"trial": 1, "time_s": onsets_s, "stimulus_frame": range(30)}
    studio.fixations(
        "A", [(studio.clip("a.mp4", [(9, 9)] * 30), [(105, 50)])], each_s=1, frames=frames
    )
    rows = [f"a.mp4,car,{10 * n},40,30,20,{n}," for n in range(20)] + [
        "a.mp4,sign,100,0,9,99,15,17"
    ]
    table = measured(studio, "\n".join([f"{HEADER},frame,last_frame", *rows]))
    np.testing.assert_allclose(table, [(3 / 30 + 0.1, 8 / 30, 1), (3 / 30, 0.6, 1)])


def test_pursuit_is_followed_sample_by_sample(studio):
    time_s = np.arange(0, 2, 0.004)
    samples = {"trial": 1, "time_s": time_s, "x_px": 100 * time_s, "y_px": 50.0}
    studio.session("A", trials=[{"trial": 1, "start_s": 0.0, "end_s": 2.0}], samples=samples)
    np.testing.assert_allclose(
        measured(studio, f"{HEADER}\n,gate,30,0,40,99"), [(0.4, 0.3, 1)], atol=0.01
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("region,left,top\nface,1,2", "no column width_px, height_px"),
        (f"{HEADER}\na.png,face,0,0,-4,9", 'row 2, column "width_px"'),
        (f"{HEADER},frame\na.png,face,0,0,4,9,1.5", "not a frame"),
        (f"{HEADER},shape\na.png,face,0,0,4,9,star", "rectangle or ellipse"),
        (f"{HEADER}\naa.png,face,0,0,4,9", 'Did you mean "a.png"'),
    ],
)
def test_a_bad_table_is_named(studio, text, message):
    studio.fixations("A", [(studio.image("a.png", (9, 9)), [(9, 9)])])
    with pytest.raises(GazerigError, match=message):
        measured(studio, text)
