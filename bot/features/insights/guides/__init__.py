"""Templates for opening a task, setting context and correcting."""
