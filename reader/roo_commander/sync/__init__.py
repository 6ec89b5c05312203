"""The files that the reader writes into a project."""
