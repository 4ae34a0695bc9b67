"""Models for few labels or none, which learn from the classes' names and from unlabelled texts too."""
