"""What `fit` decides for the user, and what it finds out about the model that it saves."""
