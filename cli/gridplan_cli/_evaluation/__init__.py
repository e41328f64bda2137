"""Running a model or a baseline on tasks, and writing the run as verifiers would."""
