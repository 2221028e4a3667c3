"""Parquet tables, derived from a finished bundle alone."""
