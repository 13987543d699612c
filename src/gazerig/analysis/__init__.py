"""Statistics, reports and export."""
