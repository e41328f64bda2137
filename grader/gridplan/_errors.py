"""The errors that a user's input can cause."""


class GridplanError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class TaskError(GridplanError):
    """A row or a spec that breaks its kind's rules. The message names the field."""


class DatasetError(GridplanError):
    """A dataset that cannot be found, read or trusted."""
