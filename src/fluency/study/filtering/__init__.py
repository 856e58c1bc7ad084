"""Keeping the rows that pass, and saying why the rest do not."""
