"""What each form of task makes of a sequence model's encoder: its network, batches, loss and answers."""
