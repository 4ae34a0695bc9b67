"""The half of a sequence-to-sequence model that writes, and the search for its best output."""
