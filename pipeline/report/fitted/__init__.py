"""What is said and drawn of the model that `fit` saved."""
