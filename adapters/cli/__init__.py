"""The command line. `main.py` names each subcommand's module, which is imported only when it runs."""
