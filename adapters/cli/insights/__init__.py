"""Insights on the command line."""
