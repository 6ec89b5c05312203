"""Our template: what it renders to, and where it came from."""
