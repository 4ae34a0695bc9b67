"""The words of one trial: which it knows, what training had seen of each, and drawing them from a language model."""
