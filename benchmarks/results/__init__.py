"""The measured accuracies that docs/results and the README show."""
