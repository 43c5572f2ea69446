"""Watches, which tell their owner when something comes up in a channel."""
