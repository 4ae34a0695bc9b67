"""Print a comparison of two arms."""

import json

from sentlab.api.comparing import Comparison, compare

__all__ = ["compare", "print_comparison"]


def print_comparison(comparison: Comparison, as_json: bool) -> None:
    print(json.dumps(comparison.as_json()) if as_json else comparison)
