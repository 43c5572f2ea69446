"""MEMORY.md: what a team keeps beyond one thread."""
