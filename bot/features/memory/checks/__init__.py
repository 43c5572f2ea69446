"""What keeps entries true: checks of new ones, their ends, later messages and the review."""
