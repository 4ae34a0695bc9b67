"""Pinned sources, readers, tokens, trees and splits."""
