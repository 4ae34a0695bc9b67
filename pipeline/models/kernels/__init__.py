"""Compiled CPU code. Each kernel computes the same as a plain twin in benchmarks/twins."""
