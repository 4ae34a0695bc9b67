"""Plain PyTorch versions of the fast models. Tests hold the two equal; the benchmark times them."""
