"""Speed against plain PyTorch: `python -m benchmarks`."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
