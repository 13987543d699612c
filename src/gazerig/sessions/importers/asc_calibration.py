"""The calibrations and validations that an EyeLink reports among its messages."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from gazerig.core.samples import Eye

Row = dict[str, Any]

NUMBER = r"-?\d{1,9}(?:\.\d*)?"
_EYE = r"(?P<eye>LEFT|RIGHT)"
_HEADING = re.compile(rf">+ CALIBRATION .* FOR {_EYE}")
_RAW_POINT = re.compile(rf"!CAL +({NUMBER}), +({NUMBER}) +({NUMBER}), +({NUMBER})$")
_RESULT = re.compile(
    rf"!CAL (?P<what>CALIBRATION|VALIDATION) (?P<grid>\S+) +\w+ +{_EYE} +(?P<verdict>\w+)"
    rf"(?: +ERROR +(?P<mean>{NUMBER}) avg\. +(?P<max>{NUMBER}) max)?"
)
_VALIDATED_POINT = re.compile(
    rf"VALIDATE +\w+ +\d?POINT +(?P<point>\d{{1,3}}) +{_EYE} +at +(?P<x>{NUMBER}), *(?P<y>{NUMBER})"
    rf" +OFFSET +(?P<error>{NUMBER}) deg"
)
_FAILING = ("POOR", "FAILED", "ABORTED")


def read_calibrations(lines: Iterable[tuple[float, str]]) -> tuple[list[Row], list[Row]]:
    """The rows of `calibrations`, one per attempt and eye, and of `calibration_points`.

    A validation completes the calibration before it; a repeated one gets a row of its own.
    """
    attempts: list[Row] = []
    points: list[Row] = []
    latest: dict[str, Row] = {}
    raw: dict[str, list[Row]] = defaultdict(list)
    eye = ""
    for time_s, text in lines:
        if match := _HEADING.match(text):
            eye = match["eye"]
            raw[eye] = []
        elif match := _RAW_POINT.match(text):
            # The targets are in head-referenced units, 15,000 to the viewing distance.
            names = ("raw_x", "raw_y", "target_href_x", "target_href_y")
            if any(values := [float(value) for value in match.groups()]):  # zeros end the list
                raw[eye].append(dict(zip(names, values, strict=True)))
        elif match := _RESULT.match(text):
            is_calibration, attempt = match["what"] == "CALIBRATION", latest.get(match["eye"])
            if is_calibration or attempt is None or "accuracy_deg" in attempt:
                attempt = latest[match["eye"]] = {
                    "calibration": len(attempts) + 1,
                    "time_s": time_s,
                    "eye": Eye[match["eye"]],
                    "method": f"EyeLink {match['grid']}{'' if is_calibration else ' validation'}",
                }
                attempts.append(attempt)
            attempt |= _verdict(match)
            if is_calibration:
                common = {"calibration": attempt["calibration"], "role": "fit", "used": True}
                points += [
                    common | {"point": i} | row for i, row in enumerate(raw.pop(match["eye"], []))
                ]
        elif (match := _VALIDATED_POINT.match(text)) and match["eye"] in latest:
            points.append(
                {
                    "calibration": latest[match["eye"]]["calibration"],
                    "role": "validation",
                    "point": int(match["point"]),
                    "target_x_px": float(match["x"]),
                    "target_y_px": float(match["y"]),
                    "error_deg": float(match["error"]),
                }
            )
    return attempts, points


def _verdict(result: re.Match[str]) -> Row:
    passed = result["verdict"] not in _FAILING
    reason = "" if passed else f"the tracker rated its {result['what'].lower()} {result['verdict']}"
    row: Row = {"outcome": result["verdict"].lower(), "passed": passed, "reason": reason}
    if result["mean"]:
        row |= {"accuracy_deg": float(result["mean"]), "max_deg": float(result["max"])}
    return row
