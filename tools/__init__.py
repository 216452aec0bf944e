"""Desktop tools that train, evaluate and time edgesport. They are not installed."""
