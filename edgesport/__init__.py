"""Highlight reels and shot labels from sports video."""
