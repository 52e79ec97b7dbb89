"""Step 3: film each picked state, and encode its clip."""
