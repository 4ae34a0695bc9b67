"""Models without a torch network. Most count n-grams."""
