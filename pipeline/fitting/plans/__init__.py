"""What `fit` tries."""
