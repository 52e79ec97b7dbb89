"""Step 1: load the agents, play episodes, and probe holds from some of their states."""
