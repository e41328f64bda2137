"""The makers and samplers of the built-in kinds. Folders list their `SUBSETS`."""
