"""Made-up records in ClinVar's format, for the demo and the tests. None of it is ClinVar data."""
