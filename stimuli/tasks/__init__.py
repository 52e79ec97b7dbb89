"""What participants do. Each task asks for states, and makes pages of their clips."""
