"""Agents of Stable-Baselines3 and sb3-contrib. Zips and live models both run their own policy."""
