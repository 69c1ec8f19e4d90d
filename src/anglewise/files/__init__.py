"""Data readers, and the model file."""

from ._model_file import load, save
from .readers import read

__all__ = ["load", "read", "save"]
