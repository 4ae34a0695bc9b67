"""What is decided on dev rows: weights, calibration and the winner, and how to score that fairly."""
