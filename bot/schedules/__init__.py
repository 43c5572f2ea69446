"""Tasks that people set for later."""
