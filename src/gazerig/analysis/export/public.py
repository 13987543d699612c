"""What of a session may leave the lab: no machine paths, and no dates or notes unless asked."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from gazerig.core.settings import Settings
from gazerig.sessions.eye_events import eye_events
from gazerig.sessions.session import Session

CALENDAR_S = 5e8  # a clock past this counts from 1970, not from when a machine was switched on

_FOLDERS = re.compile(
    r"""(?<![\w.)\]/\\:])(?:file://)?          # not within a relative path or an address
        (?:[A-Za-z]:[\\/]|\\\\|~[\\/]|/(?=[^\s/]+/))
        (?:[^\\/\n"<>|:,;]*[\\/]+)*""",
    re.VERBOSE,
)
_MONTHS = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE = re.compile(
    rf"""(?<!\d)(?:
        (?:19|20)\d\d([-/._])(?:\d\d|{_MONTHS})\1\d\d(?:[T\ ]\d\d:\d\d[\d:.+Z-]*)?
      | (?:19|20)\d{{6}}-\d{{6}}
      | \d\d?([-/.])\d\d?\2(?:19|20)\d\d
      | (?:\d\d?\ {_MONTHS}|{_MONTHS}\ +\d\d?,?(?:\ [\d:]{{8}})?)\ (?:19|20)\d\d
    )(?!\d)""",
    re.VERBOSE,
)
_IDENTIFIERS = ("stimulus", "stimulus_class", "stimulus_sha256")


class ExportOptions(Settings):
    """The options of `gazerig export`."""

    format: Literal["csv", "bids"] = "csv"
    dates: bool = False
    notes: bool = False
    task: str = Field(default="viewing", pattern=r"^[A-Za-z0-9]{1,40}$")
    eye: Literal["left", "right", "cyclopean"] | None = None  # where a session does not say


@dataclass(frozen=True)
class PublicSession:
    session: Session
    options: ExportOptions

    def text(self, text: str) -> str:
        """Text with each absolute path cut to its last part, and its dates removed."""
        text = _FOLDERS.sub("", text)
        return text if self.options.dates else _DATE.sub("[date]", text)

    def about(self) -> dict[str, Any]:
        """What is true of the session as a whole."""
        hidden = {"stimulus_folder", *(() if self.options.dates else ("started",))}
        about: dict[str, Any] = self._nested(self.session.info.model_dump(exclude=hidden))
        return about | {"participant": self.session.info.participant}

    def table(self, name: str) -> pd.DataFrame:
        """A stored table."""
        rows = self.session.table(name)
        if name == "messages" and not self.options.notes:
            # A note is recorded twice: as itself, and as the command that carried it.
            carries = (rows["kind"] == "command") & rows["text"].str.startswith("note")
            rows = rows[(rows["kind"] != "note") & ~carries]
        return self._cleaned(rows)

    def events(self) -> pd.DataFrame:
        """Our eye events; or, without the geometry to find them, those that were imported."""
        if not self.session.screen.has_degrees:
            return self.table("events")
        # A fresh Session, so that its samples are not held for the rest of the export.
        return self._cleaned(eye_events(Session(self.session.path, self.session.info)))

    @cached_property
    def _calendar_origin_s(self) -> float:
        """What to take from times that would give away the date."""
        firsts_s = (
            self.session.table("samples", slice(1))["time_s"],
            self.session.table("trials", slice(1))["start_s"],
        )
        first_s = pd.concat(firsts_s).min()
        return first_s // 1 if first_s > CALENDAR_S and not self.options.dates else 0.0

    def _cleaned(self, rows: pd.DataFrame) -> pd.DataFrame:
        for name, column in rows.items():
            if column.dtype == "str" and name not in _IDENTIFIERS:
                rows[name] = column.map({text: self.text(text) for text in column.unique()})
            elif column.dtype == float and name.endswith("_s") and self._calendar_origin_s:
                rows[name] = column.mask(column > CALENDAR_S, column - self._calendar_origin_s)
        return rows

    def _nested(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._nested(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._nested(each) for each in value]
        return self.text(value) if isinstance(value, str) else value


def participant_labels(participants: Iterable[str]) -> dict[str, str]:
    """A label of letters and digits for each participant, distinct whatever its case.

    >>> participant_labels(["P_01", "p01", "Zoë", "P_01"])
    {'P_01': 'P01', 'p01': 'p01x2', 'Zoë': 'Zoe'}
    """
    labels: dict[str, str] = {}
    taken = {"con", "prn", "aux", "nul", ""}  # Windows refuses folders of these names
    for participant in dict.fromkeys(participants):
        label = stem = re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", participant))[:60]
        number = 1
        while label.lower() in taken:
            label = f"{stem}x{(number := number + 1)}"
        labels[participant] = label
        taken.add(label.lower())
    return labels
