"""A purchase from the command line: its flags, its confirmation, and following it to the end."""
