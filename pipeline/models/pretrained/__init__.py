"""Models that start from a pretrained encoder."""
