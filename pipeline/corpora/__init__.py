"""Corpora as Arrow tables, with their tokens, trees and splits."""
