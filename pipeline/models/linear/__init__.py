"""Linear models on tf-idf and on a frozen encoder's vectors."""
