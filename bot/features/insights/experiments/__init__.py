"""Randomised comparisons between threads."""
