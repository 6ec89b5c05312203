"""What `doctor` looks at. Each check yields findings."""
