"""A dataset's folder: writing it whole, its card, and verifying it."""
