"""Baton as an MCP server, for coding agents and other programs."""
