"""Names that are still imported from here. They live in `pipeline/fitting/folder.py`."""

from sentlab.pipeline.fitting.folder import seen_in_training, study_of, training_rows

__all__ = ["seen_in_training", "study_of", "training_rows"]
