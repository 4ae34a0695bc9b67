"""Which of a user's rows belong together, so that no split may part them."""
