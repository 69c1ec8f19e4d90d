"""SubspaceModel, its estimation from rows, and its scoring kernel."""

from ._model import SubspaceModel

__all__ = ["SubspaceModel"]
