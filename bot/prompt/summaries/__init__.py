"""Writes summaries and handoffs, and checks that they keep the facts."""
