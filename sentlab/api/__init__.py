"""The Python API. It returns typed results, logs its progress, and prints nothing."""
