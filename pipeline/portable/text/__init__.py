"""From a text to the numbers that a model reads."""
