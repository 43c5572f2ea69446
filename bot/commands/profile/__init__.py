"""A person's own profile in chat."""
