"""Trees for sentences that have none."""
