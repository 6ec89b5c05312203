"""Plumbing for files and git."""
