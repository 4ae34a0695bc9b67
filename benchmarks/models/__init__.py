"""The speed of single models, beside their plain twins."""
