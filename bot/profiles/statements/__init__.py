"""What people say about themselves, found without a model."""
