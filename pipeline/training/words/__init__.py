"""Drawing words from a language model."""
