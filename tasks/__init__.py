"""Prefect tasks: retries, progress and artifacts around library calls."""
