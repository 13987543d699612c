"""What the console says of a running session: where it is, what to do, and what has happened."""

from gazerig.gui.live.readings import LONGEST_BLINK_S, trial_place
from gazerig.gui.live.run import LiveRun
from gazerig.sessions.records import Row

SILENT_RUN_S = 3.0
_STAGES = {
    "instructions": ("Instructions", "The participant reads, then presses the space bar."),
    "calibration": ("Calibration", "The participant looks at each target."),
    "validation": ("Validation", "Fresh targets measure the error of the fit."),
    "verdict": ("Calibration", "Accept it, repeat it, or click a point to redo that one."),
    "paused": ("Paused", "When you resume, the calibration is checked first."),
    "break": ("Break", "The participant presses the space bar to go on."),
    "drift check": ("Drift check", "The participant looks at the cross."),
    "link lost": ("Waiting for the tracker", "The session goes on when it is back."),
    "farewell": ("Finished", "That was the last trial."),
}
_ENDINGS = {"completed": "Session complete", "stopped": "Session stopped"}
_NEEDS_NO_EYE = ("", "setup", "instructions", "verdict", "paused", "break", "farewell")
_LINK = {
    "lost": ("The tracker went silent.", "problem"),
    "restored": ("The tracker is back. The calibration will be checked.", "ok"),
}


def headline(run: LiveRun) -> tuple[str, str]:
    """A title, and a line on what is happening or what to do."""
    if outcome := run.run.get("outcome"):
        return _ENDINGS.get(outcome, "Session failed"), run.run["reason"] or "Everything is saved."
    if run.is_in_setup and run.design.tracker_calibrates:
        return "Set-up", "Begin, and the tracker's own set-up opens on the participant's screen."
    if run.is_in_setup:
        return "Set-up", "Adjust the tracker until the eye is held across the screen, then begin."
    if run.stage == "trial" and run.trial:
        title = f"Trial {max(1, trial_place(run))} of {len(run.design.plan)}"
        about = f"{run.trial['stimulus']}{' (practice)' * run.trial['practice']}"
        return title, "Pausing when this trial ends." if run.pause_asked else about
    if run.stage == "setup" or (run.stage == "verdict" and not run.is_deciding):
        return "Starting", ""
    if run.tracker_has_the_keys:
        return _STAGES[run.stage][0], "The tracker leads. Keys pressed here go to it, Escape too."
    title, advice = _STAGES.get(run.stage, (run.stage.capitalize(), ""))
    if run.is_deciding and run.design.tracker_calibrates:
        advice = "Accept it, or repeat it."
    will_pause = run.pause_asked and run.stage != "paused"
    return title, advice + " A pause follows." * will_pause


def alarm(run: LiveRun, silent_s: float) -> str:
    """Empty if all is well. A blink is never an alarm."""
    if outcome := run.run.get("outcome"):
        return "" if outcome in _ENDINGS else "THE SESSION HAS FAILED. Nothing is being recorded."
    if silent_s > SILENT_RUN_S:
        return f"THE RUN HAS NOT DRAWN FOR {silent_s:.0f} s. Look at the participant's screen."
    if run.link_lost:
        return "TRACKER LOST: it sends nothing. Check its cable and its computer."
    unseen_s = run.now_s - run.eye_seen_s
    if unseen_s > LONGEST_BLINK_S and run.stage not in _NEEDS_NO_EYE:
        return f"NO EYE FOR {unseen_s:.0f} s: too long for a blink. Check the camera."
    return ""


def log_line(row: Row) -> tuple[str, str] | None:
    """The text and level that a row adds to the log, if it is news."""
    values = row.values
    if row.table == "messages":
        kind, text = values["kind"], values["text"]
        word, _, rest = text.partition(" ")
        commands = {
            "recalibrate": ("A calibration follows.", ""),
            "revert": (f"Going back to calibration {rest}.", ""),
            "cancel": ("Keeping the last fit.", ""),
        }
        return {
            "warning": (text, "warning"),
            "drift": (text, "warning"),
            "note": (f"Note: {text}", ""),
            "refused": (f'The run refused "{text}".', "warning"),
            "link": _LINK.get(text),
            "command": commands.get(word),
        }.get(kind)
    outcome, reason = values.get("outcome"), values.get("reason")
    if row.table == "trials" and outcome not in (None, "completed", "interrupted"):
        return f"Trial {row.key} {outcome}{': ' + reason if reason else ''}.", "warning"
    if row.table == "calibrations" and reason:
        return f"Calibration {row.key} failed: {reason}.", "warning"
    if row.table == "calibrations" and outcome == "accepted":
        return f"Calibration {row.key} accepted.", "ok"
    if row.table == "calibrations" and outcome == "overridden":
        return f"Calibration {row.key} accepted by override: {values['override']}", "warning"
    if row.table == "drift_checks" and not values["problem"] and values["trial"] < 0:
        return f"The calibration holds: {values['offset_deg']:.2f} deg from the cross.", "ok"
    return None
