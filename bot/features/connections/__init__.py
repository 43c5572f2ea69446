"""Other programs, such as coding agents, that read as a person."""
