"""Running experiments from the command line."""
