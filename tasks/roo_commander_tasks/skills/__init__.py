"""Manage the skills of a team: their sources, their lock and their audit."""
