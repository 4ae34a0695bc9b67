"""What a study leaves on disk: the trial store, its journal and results folders."""
