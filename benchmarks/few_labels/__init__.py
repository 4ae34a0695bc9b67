"""`fit` with 8 rows a class or with none, beside an older `fit`, SetFit and a zero-shot NLI model."""
