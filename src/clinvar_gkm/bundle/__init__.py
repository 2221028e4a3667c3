"""The bundle: its sections, pointers and records, and the file that holds them."""
