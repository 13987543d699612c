"""All that decides a run besides its inputs. It is stored, so a replay decides alike."""

from typing import Literal

from gazerig.calibration.procedure import Procedure
from gazerig.core.scene import Media
from gazerig.core.screen import Screen
from gazerig.core.settings import Settings
from gazerig.experiment.plan import PlannedTrial
from gazerig.experiment.protocol import Protocol

Operator = Literal["console", "keyboard", "nobody"]


class Design(Settings):
    protocol: Protocol
    procedure: Procedure
    paradigm_source: str  # of a lab's own paradigm; kept to be read and compared, never run
    plan: list[PlannedTrial]
    catalogue: dict[str, Media]
    seed: int
    screen: Screen
    refresh_hz: float
    operator: Operator  # who decides when a calibration fails
    needs_calibration: bool  # false for a tracker that gives screen pixels
    tracker_calibrates: bool = False  # itself, as an EyeLink does
    # Where a resumed session takes up.
    done: tuple[int, ...] = ()  # places in the plan
    first_trial: int = 1
    first_calibration: int = 1
