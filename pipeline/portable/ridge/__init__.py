"""A trained `kernel-ridge` model, as both a saved model and a bundle run it."""
