"""Speed against plain PyTorch: `python -m benchmarks`."""
