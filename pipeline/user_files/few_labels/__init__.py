"""What users bring when they have few labels: the classes' names, unlabelled texts, and rows that `suggest` chose."""
