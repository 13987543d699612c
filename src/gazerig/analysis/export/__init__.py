"""Sessions as CSV or as a BIDS data set, fit to be shared."""

from gazerig.analysis.export.folder import export
from gazerig.analysis.export.public import ExportOptions

__all__ = ["ExportOptions", "export"]
