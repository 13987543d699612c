"""Small studies whose right answers are known: a red disc on a dim texture."""

import numpy as np
import pandas as pd
import pytest
from clip_files import write_clip
from PIL import Image

import gazerig
from gazerig.core.screen import Screen
from gazerig.sessions.layout import SessionInfo
from gazerig.sessions.store import write_session


class Studio:
    """Makes stimuli of 256x192, and sessions at 10 px a degree."""

    screen = Screen(px_per_deg=10)

    def __init__(self, folder):
        self.folder, self.stimuli, self.sessions = folder, folder / "stimuli", folder / "sessions"
        self.stimuli.mkdir()

    @staticmethod
    def picture(disc_px):
        picture = np.random.default_rng(0).integers(70, 90, (192, 256, 3), np.uint8)
        y, x = np.indices(picture.shape[:2])
        picture[np.hypot(x - disc_px[0], y - disc_px[1]) < 10] = 250, 30, 30
        return picture

    def image(self, name, disc_px):
        Image.fromarray(self.picture(disc_px)).save(self.stimuli / name)
        return name

    def clip(self, name, discs_px):
        """At 30 frames a second, with a disc's position for each."""
        write_clip(self.stimuli / name, [self.picture(disc_px) for disc_px in discs_px])
        return name

    def session(self, participant, name=None, info=None, **tables):
        folder = self.sessions / (name or participant)
        folder.mkdir(parents=True)
        about = {"source": "table", "screen": self.screen, "stimulus_folder": str(self.stimuli)}
        with write_session(
            folder, SessionInfo(participant=participant, **about | (info or {}))
        ) as writer:
            for table, rows in tables.items():
                writer.append(table, pd.DataFrame(rows))
        return gazerig.load(folder)

    def fixations(self, participant, paths, each_s=0.25, trials=None, **options):
        """`paths` pairs each stimulus with its fixations. Trial n begins at 100 n seconds."""
        rows, events = [], []
        for trial, (stimulus, points_px) in enumerate(paths, 1):
            span = {"onset_s": 100.0 * trial, "offset_s": 100 * trial + each_s * len(points_px)}
            rows.append({"trial": trial, "stimulus": stimulus, **span})
            for index, (x_px, y_px) in enumerate(points_px):
                onset_s = 100 * trial + each_s * index
                times = {"onset_s": onset_s, "offset_s": onset_s + each_s}
                events.append(
                    {"trial": trial, "kind": "fixation", "x_px": x_px, "y_px": y_px, **times}
                )
        rows = pd.DataFrame(rows).assign(**trials or {})
        return self.session(participant, trials=rows, events=events, **options)

    @staticmethod
    def samples(stops, end_s, blinks_s=()):
        """Trial 1 at 250 Hz. `stops` has (time, x, y): each is left for at its time, in 40 ms."""
        time_s = np.arange(stops[0][0], end_s, 0.004)
        knots_s = [t + lag for t, _, _ in stops[1:] for lag in (0, 0.04)]
        places = np.repeat([stop[1:] for stop in stops], 2, axis=0)[1:-1]
        x_px, y_px = (np.interp(time_s, knots_s, axis) for axis in places.T)
        shut = sum((start <= time_s) & (time_s < end) for start, end in [(0, 0), *blinks_s]) > 0
        x_px[shut] = y_px[shut] = np.nan
        return {"time_s": time_s, "x_px": x_px, "y_px": y_px, "missing": 1 * shut, "trial": 1}


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)
