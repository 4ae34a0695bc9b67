"""Saved models: prediction, explanations, MLflow's pyfunc, and the page."""
