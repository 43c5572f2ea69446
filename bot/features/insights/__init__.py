"""Measuring how sessions go, and what helps."""
