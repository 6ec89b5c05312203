"""What Roo itself accepts: modes, native skills and rule files."""
