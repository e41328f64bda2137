"""From a spec of any kind to a row, its split, its baselines, its picture and its views."""
