"""Other programs' recordings, as ordinary sessions."""

from gazerig.sessions.importers.files import import_files
from gazerig.sessions.importers.options import ImportOptions

__all__ = ["ImportOptions", "import_files"]
