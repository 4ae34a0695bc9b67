"""Kernel ridge regression, whose held-out answers have a closed form."""
