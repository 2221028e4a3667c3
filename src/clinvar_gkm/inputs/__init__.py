"""Reproducible inputs: each is fetched once into a snapshot, and a release reads only what is stored."""
