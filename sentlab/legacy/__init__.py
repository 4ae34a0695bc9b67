"""The top-level names of version 0.1.0. An install puts this folder at the end of Python's path."""
