"""Train view packs: the default, and the methods that the shot papers compare."""
