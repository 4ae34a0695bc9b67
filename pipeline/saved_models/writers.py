"""The class by which `fit` knows a language model."""

from ..tasks.lm.saved import SavedLanguageModel as LanguageModel  # noqa: F401
