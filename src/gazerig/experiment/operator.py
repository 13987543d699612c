"""What the operator has asked for and the run has yet to do."""

from dataclasses import dataclass

from gazerig.experiment.tick import Tick

# A verdict on a calibration: "accept [REASON]", "redo POINT", "revert ATTEMPT", and the last two.
_VERDICTS = ("accept", "redo", "revert", "recalibrate", "cancel")


@dataclass
class Requests:
    paused: bool = False
    recalibrate: bool = False
    check_drift: bool = False

    def hear(self, tick: Tick) -> None:
        """Requests wait for the end of the trial that they are made in."""
        for command in tick.commands:
            if command in ("pause", "resume"):
                self.paused = command == "pause"
            self.recalibrate |= command == "recalibrate"
        self.check_drift |= tick.link_lost


def verdict_in(tick: Tick, onset_s: float) -> tuple[str, str] | None:
    """The operator's word on a calibration and what followed it, if the tick brings one."""
    for command in tick.commands:
        word, _, rest = command.partition(" ")
        if word in _VERDICTS:
            return word, rest.strip()
    return None
