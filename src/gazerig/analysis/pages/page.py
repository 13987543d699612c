"""What an analysis or a quality report finds, before any of it is drawn or written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER = "paper_"  # a column with this prefix is shown inside the column that it is the paper's of


@dataclass(frozen=True)
class Note:
    """Something that could not be done, or that qualifies a result."""

    text: str


@dataclass(frozen=True)
class Table:
    """Saved whole as tables/`name`.csv. The page shows the `columns`, under the headers given."""

    name: str
    rows: pd.DataFrame
    title: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    caption: str = ""
    links: Sequence[str] = ()  # for each row's first cell


@dataclass(frozen=True)
class Plot:
    """Saved as figures/`name`.png and .pdf."""

    name: str
    title: str
    caption: str
    draw: Callable[[Figure], None]
    height_in: float = 3.0


@dataclass(frozen=True)
class Thumbnail:
    jpeg: bytes
    title: str
    problem: str = ""


@dataclass(frozen=True)
class Gallery:
    thumbnails: Sequence[Thumbnail]


Block = str | Note | Table | Plot | Gallery


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Verdict:
    level: Literal["good", "caution", "bad"]
    headline: str
    reasons: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    summary: Mapping[str, Any]
    simulated: bool
    verdict: Verdict

    def with_warnings(self, warnings: Sequence[str]) -> Page:
        """They follow the verdict's reasons, at the top of the page and in the terminal."""
        reasons = [*self.verdict.reasons, *warnings]
        return replace(self, verdict=replace(self.verdict, reasons=reasons))

    @property
    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {block.name: block.rows for block in self.blocks if isinstance(block, Table)}
