"""Eye events and data quality."""
