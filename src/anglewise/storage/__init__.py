"""The model file. docs/model-file.md describes it."""

from ._model_file import load, save

__all__ = ["load", "save"]
