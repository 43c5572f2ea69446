"""Reminders and repeating tasks."""
