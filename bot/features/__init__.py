"""What Baton can do. Each feature registers itself with the core, and none imports another."""
