"""Finding what was said, concluded and remembered."""
