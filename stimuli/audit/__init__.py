"""Step 4: check the finished items, and show them to the researcher."""
