"""From one ClinVar record to bundle records and findings."""
