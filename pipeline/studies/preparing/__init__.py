"""A study's data, made ready for its trials."""
