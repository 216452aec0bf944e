"""Commands that train packs."""
