"""Scores of predictions against their labels."""
