"""Notes a team's decisions, promises and questions, and shows which of them still stand."""
