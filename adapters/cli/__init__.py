"""The command line. A subcommand's `command.py` holds its options, and imports the rest only when it runs."""
