"""Learns profile entries from what people write."""
