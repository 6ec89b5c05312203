"""What `doctor` looks at. Each module has a `check` that yields findings."""
