"""Step 2: pick the state of each item."""
