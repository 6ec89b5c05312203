"""Rank skills for a query."""
