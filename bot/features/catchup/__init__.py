"""Tells people what they missed."""
