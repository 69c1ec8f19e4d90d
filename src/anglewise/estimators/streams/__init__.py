"""Fitting to rows that come in blocks: `partial_fit`, large files, and Dask.

Each keeps a bounded random sample of the rows, for the automatic choices and the out-of-fold
figures, and only the summaries of the rest.
"""
