"""What MLflow imports for a model from version 0.2.0 that has not been upgraded."""

from ..saved_models.pyfunc import _load_pyfunc

__all__ = ["_load_pyfunc"]
