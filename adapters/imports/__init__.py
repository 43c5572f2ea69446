"""History and memory that other tools have exported."""
