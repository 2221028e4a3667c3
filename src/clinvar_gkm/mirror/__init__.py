"""A consumer's side of a store: a synced copy, and what `--from` opens."""
