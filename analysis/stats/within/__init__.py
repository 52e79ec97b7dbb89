"""Statistics for scores that the same people gave in several conditions."""
