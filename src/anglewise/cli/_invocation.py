"""The files that the running command reads and writes, and how it was called."""

import logging
import shlex
from collections.abc import Callable
from contextvars import ContextVar
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from typer.core import TyperCommand

if TYPE_CHECKING:
    from ..pages import Invocation

# The parameters that name files to write. Every other path is an input.
_OUTPUTS = ("report", "output")
# These have no bearing on what a page says, and leaving them out keeps equal pages equal.
_NOT_SHOWN = ("report", "json", "details")

_describe: ContextVar[Callable[[], "Invocation"]] = ContextVar("describe")


class _Listener(logging.Handler):
    """Keeps what the command says, so that its page can say it too."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        said = self.warnings if record.levelno >= logging.WARNING else self.notes
        text = " ".join(record.getMessage().split("\n"))
        if text not in said:
            said.append(text)


class RecordedCommand(TyperCommand):
    """A command whose outputs are checked first, and which can describe its call for a page."""

    def invoke(self, ctx: Any) -> Any:
        given = [(one, value) for one in self.params for value in _values(one, ctx.params)]
        assert self.callback is not None
        types = {name: p.annotation for name, p in signature(self.callback).parameters.items()}
        paths = [(one, value) for one, value in given if _holds_paths(types[str(one.name)])]
        inputs = [(one, str(value)) for one, value in paths if one.name not in _OUTPUTS]
        outputs = [Path(value) for one, value in paths if one.name in _OUTPUTS]
        self._check_outputs({str(one.name): Path(value) for one, value in paths})
        if ctx.params.get("report") is None:
            return super().invoke(ctx)
        from ..pages import Input, Invocation
        from ..readers import Digests

        digests = Digests([Path(name) for _, name in inputs], outputs)
        words = [word for one, value in given for word in _words(one, value)]

        listener = _Listener()

        def describe() -> Invocation:
            files = [Input(_role(one), name, digests.of(Path(name))) for one, name in inputs]
            command = shlex.join(["anglewise", str(self.name), *words])
            return Invocation(command, files, listener.notes, listener.warnings)

        token = _describe.set(describe)
        logging.getLogger("anglewise").addHandler(listener)
        try:
            with digests.watching_streams():
                return super().invoke(ctx)
        finally:
            logging.getLogger("anglewise").removeHandler(listener)
            _describe.reset(token)

    def _check_outputs(self, paths: dict[str, Path]) -> None:
        outputs = {name: paths.pop(name) for name in _OUTPUTS if name in paths}
        # An update is the one command that is meant to replace what it reads.
        updated = paths.pop("update", None)
        if updated is not None:
            outputs.setdefault("output", updated)
        if len({path.resolve() for path in outputs.values()}) < len(outputs):
            raise ValueError(f"{outputs['report']} is named for both -o and --report.")
        for name, output in outputs.items():
            from ..writing import require_replaceable

            inputs = [*paths.values(), *([updated] if updated and name == "report" else [])]
            require_replaceable(output, inputs, is_sheet=self.name == "suggest")


def current_invocation() -> "Invocation":
    """The running command, which must have a `report`. This is when its files are hashed."""
    return _describe.get()()


def with_written_model(invocation: "Invocation", path: Path) -> "Invocation":
    """With the digest of a model that the command has just saved."""
    from ..pages import Input
    from ..readers import Digests

    written = Input("Model written", str(path), Digests([path], []).of(path))
    return invocation._replace(inputs=[*invocation.inputs, written])


def _holds_paths(annotation: Any) -> bool:
    return annotation is Path or any(map(_holds_paths, get_args(annotation)))


def _values(parameter: Any, values: dict[str, Any]) -> list[Any]:
    value = values.get(parameter.name)
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _words(parameter: Any, value: Any) -> list[str]:
    """What one would type to give the parameter this value."""
    if parameter.param_type_name == "argument":
        return [str(value)]
    if parameter.name in _NOT_SHOWN or value == parameter.default:
        return []
    if parameter.is_flag:
        return (parameter.opts if value else parameter.secondary_opts)[:1]
    return [parameter.opts[0], str(value)]


def _role(parameter: Any) -> str:
    is_argument = parameter.param_type_name == "argument"
    return f"Input {parameter.name.upper() if is_argument else parameter.opts[0]}"
