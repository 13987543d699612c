"""The names of the participant's keys, so that one that can never be pressed is caught early."""

from string import ascii_lowercase, digits

from gazerig.core.errors import GazerigError, did_you_mean

KEY_NAMES = frozenset(
    [
        *ascii_lowercase, *digits, *(f"num_{digit}" for digit in digits),
        "space", "return", "tab", "backspace", "left", "right", "up", "down",
        "home", "end", "pageup", "pagedown", "insert", "delete",
        "lshift", "rshift", "lctrl", "rctrl", "lalt", "ralt",
        "comma", "period", "slash", "backslash", "semicolon", "apostrophe", "grave",
        "minus", "plus", "equal", "less", "greater", "bracketleft", "bracketright",
        "click", "middle click", "right click",
    ]
)  # fmt: skip
_SYNONYMS = {
    "enter": "return", "quoteleft": "grave", "num_add": "plus", "num_subtract": "minus",
    "num_enter": "return",  # on Windows pyglet cannot tell them apart
    "loption": "lalt", "roption": "ralt",  # macOS
}  # fmt: skip


def usual_name(typed: object) -> str:
    """A key's name as presses have it.

    >>> usual_name("Enter"), usual_name(1), usual_name("NUM_ENTER"), usual_name("LOPTION")
    ('return', '1', 'return', 'lalt')
    """
    name = str(typed).lower()
    return _SYNONYMS.get(name, name)


def awaited_key(typed: object) -> str:
    if (name := usual_name(typed)) not in KEY_NAMES:
        hint = did_you_mean(name, KEY_NAMES) or " docs/paradigms.md lists them."
        raise GazerigError(f'"{typed}" is not the name of a participant\'s key.{hint}')
    return name
