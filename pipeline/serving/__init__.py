"""Only what the saved models of version 0.2.0 name."""
