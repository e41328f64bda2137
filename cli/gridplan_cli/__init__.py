"""The `gridplan` command."""
