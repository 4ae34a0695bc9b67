"""The tools that make the manual's reference, run its tutorials, and build its site."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
