"""Backing up, restoring, exporting and erasing what is stored."""
