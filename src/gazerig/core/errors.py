"""The error that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class GazerigError(Exception):
    """Says what is wrong, where, and what to do. Commands print it without a traceback."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence naming the closest known word, to append to a message; empty if none is close.

    >>> did_you_mean("refresh_hx", ["refresh_hz", "width_px"])
    ' Did you mean "refresh_hz"?'
    """
    by_folded = {word.casefold(): word for word in known}
    closest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[closest[0]]}"?' if closest else ""
