"""A study, from its grid to a plan of trials, the trial store and a results folder."""
