"""Find every skill, and give each a name of its own."""
