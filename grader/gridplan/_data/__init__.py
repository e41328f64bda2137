"""Opening a dataset, in the package, a folder or on the Hub, and choosing its tasks."""
