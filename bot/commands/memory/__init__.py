"""Memory in chat."""
