"""The rules of each kind, in a module named after it. `KINDS` in `_grading` lists them."""
