"""Commands that measure time and memory, beside peers."""
