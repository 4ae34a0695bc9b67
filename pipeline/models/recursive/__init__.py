"""Models that join phrases up a tree."""
