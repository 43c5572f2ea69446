"""A reader for each kind of file. They run in a process of their own, so they import little of Baton."""
