"""The measured accuracies that docs/results.md and the README show."""
