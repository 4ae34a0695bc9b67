"""The code that sentlab shares with its bundles, each of which holds a copy of this folder.

So it imports nothing else of sentlab's, and its own modules only by relative names.
"""
