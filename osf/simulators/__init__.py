"""Simulators with exact snapshots, built from an agent's spec."""
