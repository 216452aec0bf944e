"""What scorers read, computed from a recording."""
