"""Rows and columns as the user knows them."""

from ._naming import Features, Naming
