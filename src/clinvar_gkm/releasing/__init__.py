"""The decisions of a release run that need no Prefect: where it is staged, what is next, what is refused."""
