def significant(value: float) -> str:
    """A return with one decimal, or with three digits if that would show too few."""
    return f"{value:z.1f}" if abs(value) >= 1 or not value else f"{value:.3g}"
