"""Posts in a person's name, which wait for their button."""
