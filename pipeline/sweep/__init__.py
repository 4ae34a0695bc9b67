"""Grid -> trials -> Ray Tune -> trial store -> MLflow."""
