"""A user's own files: how they are read, and what is wrong with them."""
