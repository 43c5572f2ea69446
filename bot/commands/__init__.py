"""Chat commands, the same on every platform."""
