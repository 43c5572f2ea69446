"""Checking a set-up."""
