"""What an operator does to stored data from the command line: backup, export, erasure and audit."""
