"""Anyone's table of scores, for `compare`."""
