"""Choose the rows of a file that are worth labelling next, and write them for a labeller."""
