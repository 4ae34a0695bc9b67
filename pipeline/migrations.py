"""Bring what earlier releases stored to today's shape. Only this module knows the old ones."""

# The only task of 0.1.0. A file that names none is of this one.
FIRST_TASK = "label"
