"""Sequence-to-sequence."""
