"""Search on the command line."""
