"""Scores and their uncertainty, from a results folder alone."""
