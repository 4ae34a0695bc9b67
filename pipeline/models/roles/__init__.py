"""What each head makes of a sequence model's encoder: its network, batches, loss and answers."""
