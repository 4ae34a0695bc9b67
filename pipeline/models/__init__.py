"""One file per model or family; `registry` finds them."""
