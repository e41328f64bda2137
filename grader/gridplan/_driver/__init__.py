"""Playing a task with a model: the turn loop and the retry policy that every harness uses."""
