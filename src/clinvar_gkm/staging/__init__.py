"""A release before it is published: its folder, its manifest and its report."""
