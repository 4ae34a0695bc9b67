"""The catalog of published corpora, and their pinned downloads."""
