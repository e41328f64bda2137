"""Running a model or a baseline through verifiers' own runner."""
