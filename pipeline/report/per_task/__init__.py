"""The bases of a task's part of the report."""
