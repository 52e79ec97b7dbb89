"""Statistics as plain functions of arrays. Every test is two-sided."""
