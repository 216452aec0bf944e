"""Train the cut detector on edits made up from unbroken footage."""
