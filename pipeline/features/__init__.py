"""Pretrained encoders: where their files are, and the vectors that they give texts."""
