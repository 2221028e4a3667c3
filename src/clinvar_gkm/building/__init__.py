"""From XML files to a finished bundle: chunks, sorted runs, and their merge."""
