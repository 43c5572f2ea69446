"""Memory on the command line."""
