"""Agents: the shipped ones, checkpoints that researchers bring, and training."""
