"""The commands that make and use saved models."""
