"""The engine, and everything that a lab's own paradigm imports. See docs/paradigms.md."""

from gazerig.core.scene import Box, Cross, Dot, Line, Picture, PsychoPy, Scene, Surround, Text
from gazerig.core.screen import Rect
from gazerig.experiment.helpers import (
    BLANK,
    CROSS,
    Circle,
    blink,
    boundary_change,
    fixate,
    play,
    show,
    until,
    wait_for_gaze,
    wait_for_key,
)
from gazerig.experiment.tick import Steps, Tick, steps, watching
from gazerig.experiment.trial import BrokenTrial, Trial

__all__ = [
    "BLANK", "CROSS", "Box", "BrokenTrial", "Circle", "Cross", "Dot", "Line", "Picture",
    "PsychoPy", "Rect", "Scene", "Steps", "Surround", "Text", "Tick", "Trial", "blink",
    "boundary_change", "fixate", "play", "show", "steps", "until", "wait_for_gaze", "wait_for_key",
    "watching",
]  # fmt: skip
