"""Ways to train a study's trials: in this process or through Ray Tune, as a grid or a search."""
