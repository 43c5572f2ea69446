"""What a request to the model holds: its layout, its size and its compression."""
