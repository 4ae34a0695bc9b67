"""Belongs in tasks/tags/fit.py, once the test that changes it looks there."""

_MOST_TAGGED_WORDS_FOR_FOLDS = 25_000
