"""A head for each kind of `Emits`, and the torch layers that give tags and words."""
