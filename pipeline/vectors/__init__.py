"""A corpus's vocabulary and its word-vector matrices."""
