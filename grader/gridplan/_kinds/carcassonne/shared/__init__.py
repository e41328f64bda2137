"""The Carcassonne engine, and the judge and rubric of a move."""
