"""Making Carcassonne tasks."""
