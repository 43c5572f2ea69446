"""Skills: the team's saved procedures, in the open Agent Skills format."""
