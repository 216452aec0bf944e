"""Scorers, and the selection that turns their scores into highlights."""
