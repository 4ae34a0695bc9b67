"""Models with a state for each word, and two baselines that have none."""
