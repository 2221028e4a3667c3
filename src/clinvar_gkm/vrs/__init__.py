"""VRS objects and their ids, without a sequence database."""
