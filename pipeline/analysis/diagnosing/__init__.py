"""What the diagnostics of several tasks share."""
