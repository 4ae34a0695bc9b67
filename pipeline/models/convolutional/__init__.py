"""Models that slide filters over a sentence."""
