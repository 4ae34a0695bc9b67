"""What MLflow imports to load a saved model. Every MLmodel file names this module, so it must never move."""

from sentlab.pipeline.saved_models.pyfunc import _load_pyfunc

__all__ = ["_load_pyfunc"]
