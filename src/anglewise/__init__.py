"""Classify data that lie near subspaces, and learn when and why the classifier will fail."""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, so that the command line
# can print its help without importing scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
