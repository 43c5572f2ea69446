"""What a model wrote is checked here before people read it."""
