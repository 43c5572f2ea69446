"""Files that people attach, and texts too large for a context."""
