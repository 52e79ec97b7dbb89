"""How many participants a planned test needs."""
