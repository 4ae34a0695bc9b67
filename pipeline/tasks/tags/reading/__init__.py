"""The kinds of file that hold tags."""
