"""What the Carcassonne makers share: moves, sentences, symmetry and pictures."""
