"""What Roo itself accepts: modes files, and the files that it puts into a prompt."""
