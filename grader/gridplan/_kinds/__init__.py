"""The rules of the built-in kinds. Each module or folder here lists its own in `KINDS`."""
