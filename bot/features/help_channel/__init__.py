"""Answers a help channel's questions without a mention, once an admin has asked for that."""
