"""Get skills from other repositories."""
