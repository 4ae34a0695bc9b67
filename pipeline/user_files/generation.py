"""The longest text, in characters, that a saved model of each of these tasks reads."""

LONGEST = {"lm": 10_000, "seq2seq": 1000}
