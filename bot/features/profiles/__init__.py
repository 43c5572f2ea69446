"""USER.md: what Baton knows about one person."""
