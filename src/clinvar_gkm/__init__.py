"""ClinVar as GA4GH GKM bundles, Parquet tables and verified deltas."""
