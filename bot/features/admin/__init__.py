"""What admins see and set: spending, the model of a channel, and how long things are kept."""
