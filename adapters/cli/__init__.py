"""The `baton` command: the one place where things are wired together."""
