"""Reading VCF files, matching their rows with ClinVar, and annotating them."""
