"""One label."""
