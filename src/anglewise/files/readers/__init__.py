"""Data files, as people keep them. Each format is an adapter that gives a `Table`."""

from ._dataset import Dataset, read

__all__ = ["Dataset", "read"]
