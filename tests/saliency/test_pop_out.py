"""A singleton in a field of distractors is the most salient place.

The field fills the screen: the edge of a sparse array is itself salient to the model.
"""

import cv2
import numpy as np
import pytest

from gazerig.saliency import ITTI_2005, PARKHURST_2002, VideoModel, still_map, still_maps

PLACES = [(x, y) for x in range(24, 640, 48) for y in range(24, 480, 48)]
TARGETS = pytest.mark.parametrize("target", [(120, 72), (312, 216), (168, 360), (504, 408)])
BOTH = pytest.mark.parametrize("preset", [ITTI_2005, PARKHURST_2002], ids=lambda s: s.preset)
WHITE = (220, 220, 220)


def bars(target, odd, usual, places=PLACES):
    """`odd` and `usual` hold a bar's colour, its tilt in degrees and its shift to the right."""
    image = np.zeros((480, 640, 3), np.uint8)
    for x, y in places:
        colour, tilt_deg, shift_px = odd if (x, y) == target else usual
        corners = cv2.boxPoints(((x + shift_px, y), (28, 6), tilt_deg))
        cv2.fillConvexPoly(image, corners.round().astype(int), colour, cv2.LINE_AA)
    return image


def distance_px(saliency, target):
    row, column = np.unravel_index(saliency.argmax(), saliency.shape)
    return np.hypot(16 * column - target[0], 16 * row - target[1])


@BOTH
@TARGETS
@pytest.mark.parametrize(
    ("odd", "usual"),
    [
        (((200, 0, 0), 0, 0), ((0, 200, 0), 0, 0)),
        ((WHITE, 90, 0), (WHITE, 0, 0)),
        ((WHITE, 45, 0), (WHITE, 135, 0)),
        ((WHITE, 0, 0), ((90, 90, 90), 0, 0)),
    ],
    ids=["colour", "upright", "diagonal", "intensity"],
)
def test_still_singleton(preset, target, odd, usual):
    assert distance_px(still_map(bars(target, odd, usual), preset), target) < 32


@TARGETS
def test_onset(target):
    model, bar = VideoModel(640, 480), (WHITE, 90, 0)
    model.feed(bars(target, bar, bar, [place for place in PLACES if place != target]))
    assert distance_px(model.feed(bars(target, bar, bar)), target) < 32


@TARGETS
@pytest.mark.parametrize("others_px", [0, -4], ids=["among still", "against the flow"])
def test_motion(target, others_px):
    model = VideoModel(640, 480)
    model.feed(bars(target, (WHITE, 90, -4), (WHITE, 90, -others_px)))
    assert distance_px(model.feed(bars(target, (WHITE, 90, 0), (WHITE, 90, 0))), target) < 32


@pytest.mark.parametrize("blue", range(5))
def test_one_blue_disc_among_four_red(blue):
    places = [(130, 120), (510, 120), (320, 240), (130, 360), (510, 360)]

    def discs(background):
        image = np.full((480, 640, 3), background, np.uint8)
        for n, place in enumerate(places):
            cv2.circle(image, place, 20, (0, 0, 255) if n == blue else (255, 0, 0), -1)
        return image

    # On black all five discs also drive intensity and orientation, which in Itti's sum can
    # outweigh colour. So his whole map is tested on a grey of the discs' own luminance.
    assert distance_px(still_map(discs(0)), places[blue]) < 32
    assert distance_px(still_maps(discs(0), ITTI_2005)[1], places[blue]) < 32
    assert distance_px(still_map(discs(85), ITTI_2005), places[blue]) < 32
