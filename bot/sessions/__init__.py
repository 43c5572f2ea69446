"""Threads, their context, and the turns that answer them."""
