"""Subagents: work done in a context of its own, of which the parent gets only the result."""
