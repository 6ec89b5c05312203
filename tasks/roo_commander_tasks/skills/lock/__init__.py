"""What was installed from where, and changing it without losing an edit."""
