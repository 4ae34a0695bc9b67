"""The commands that make and look after a workspace."""
