"""Keeps the Markdown files in the home folder in step with the database."""
