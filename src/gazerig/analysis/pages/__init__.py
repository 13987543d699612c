"""A result as data, and its writing as a page, tables and figures."""
