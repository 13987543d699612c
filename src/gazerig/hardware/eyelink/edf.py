"""The tracker's own data file: its name there, and proof that a copy is this session's, whole."""

import mmap
import secrets
import string
from pathlib import Path
from typing import NamedTuple, Self

_SIGNATURE = b"SR_RESEARCH"


class Edf(NamedTuple):
    name: str  # on the tracker's PC, and in the session's folder
    token: str  # written into its preamble and its last message
    closed: bool = False  # the run wrote that last message

    @classmethod
    def new(cls) -> Self:
        """Eight characters cannot tell participant01 from participant02, so they are random."""
        stem = "".join(secrets.choice(string.ascii_uppercase) for _ in range(8))
        return cls(f"{stem}.EDF", secrets.token_hex(8))

    @property
    def preamble(self) -> str:
        return f"RECORDED BY gazerig {self.token}"

    @property
    def last_message(self) -> str:
        return f"GAZERIG_END {self.token}"

    def problem(self, copy: Path, stated_bytes: int | None = None) -> str:
        """Empty if `copy` is this file."""
        size = copy.stat().st_size if copy.is_file() else 0
        if size == 0:
            return "nothing arrived"
        if stated_bytes not in (None, size):
            return f"it is cut short, at {size} of {stated_bytes} bytes"
        with copy.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[: len(_SIGNATURE)] != _SIGNATURE:
                return "it is not an EDF"
            if data.find(self.preamble.encode()) < 0:
                return "it holds another session"
            if self.closed and data.rfind(self.last_message.encode()) < 0:
                return "it is cut short, before its last message"
        return ""
