"""Optional dependencies."""

from importlib.util import find_spec


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise ImportError(f"This needs {module}. Install it with: pip install 'anglewise[{extra}]'")
