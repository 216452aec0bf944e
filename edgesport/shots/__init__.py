"""Cuts, and the view that each shot shows."""
