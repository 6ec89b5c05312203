"""One skill: its model, and how its files are read."""
