"""Deployment and input definitions, shipped with the package."""
