"""MLflow, which is a view of the trial store."""
