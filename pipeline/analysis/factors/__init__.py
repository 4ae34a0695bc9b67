"""What the factors of a grid give: each one's share of a gap, and learning curves."""
