"""What a task's reader must do, and what the readers of several tasks share."""
