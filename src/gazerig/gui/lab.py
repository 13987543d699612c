"""What a lab folder holds, for the console's lists."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from gazerig.core.errors import GazerigError
from gazerig.runtime.resume import unfinished_session
from gazerig.sessions import folders
from gazerig.sessions.session import Session

# A crashed session that one thread is recovering would look to another as if it were running.
_looking = threading.Lock()


@dataclass(frozen=True)
class Lab:
    folder: Path

    @property
    def sessions(self) -> Path:
        return self.folder / "sessions"

    def files(self, part: str) -> list[Path]:
        """The protocols in "experiment", the rigs in "hardware" or the recipes in "analysis"."""
        return sorted((self.folder / part).glob("[!.]*.toml"))

    def participants(self, protocol: str) -> list[str]:
        return sorted({who for who, _ in folders.earlier_runs(self.sessions, protocol)})

    def unfinished(self, protocol: str) -> list[Session]:
        """Each participant's latest session, if it can be resumed. The newest is first."""
        sessions = []
        for participant in self.participants(protocol):
            with _looking, suppress(GazerigError):
                sessions.append(unfinished_session(self.sessions, protocol, participant))
        live = [session for session in sessions if session.info.source == "live"]
        return sorted(live, key=lambda session: session.info.started, reverse=True)


def lab_around(path: Path) -> Lab | None:
    """The lab folder that `path` is, or is within."""
    labs = map(Lab, (path.resolve(), *path.resolve().parents))
    return next((lab for lab in labs if lab.files("experiment") and lab.files("hardware")), None)


def data_folder() -> Path:
    return platformdirs.user_data_path("gazerig", False)


def demo_lab() -> Lab:
    """Where the one-click simulation lives, well away from any real data."""
    return Lab(data_folder() / "demo")
