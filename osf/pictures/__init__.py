"""Footage, videos and the paper's figures."""
