"""The verifiers environment. verifiers is slow to import, and loads only on use."""
