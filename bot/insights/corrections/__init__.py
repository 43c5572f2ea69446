"""Noticing that a person objects to an answer."""
