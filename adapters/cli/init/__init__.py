"""`baton init`."""
