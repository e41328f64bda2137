"""A module for each command. Each imports its heavy libraries when it runs."""
