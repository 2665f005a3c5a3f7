"""The command: arguments in, tables and messages out."""
