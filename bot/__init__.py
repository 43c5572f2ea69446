"""The session core. It imports no platform SDK and writes no SQL."""
