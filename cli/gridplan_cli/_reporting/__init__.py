"""Reports on runs and on files of replies."""
