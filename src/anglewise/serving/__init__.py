"""A fitted estimator as an ONNX graph. Only `_export` is imported without the extra `onnx`."""

from ._export import export_onnx

__all__ = ["export_onnx"]
