"""The closing part of every page: the input files, the model, the options and the version."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

from ..readers import Digest
from ..text import counted
from ._method import Method, origin_in_words, settings_in_words


class Input(NamedTuple):
    """A file as the user named it. `role` says what it was for, as in "Input --labels"."""

    role: str
    name: str
    digest: Digest


class Invocation(NamedTuple):
    """A command line, the files that it read and wrote, and what it said meanwhile."""

    command: str
    inputs: Sequence[Input]
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


class Entry(NamedTuple):
    """A term, what is to be copied exactly, and a remark in words."""

    term: str
    literals: Sequence[str] = ()
    remark: str = ""


def provenance(method: Method | None, invocation: Invocation | None) -> list[Entry]:
    if invocation is None:
        entries = [Entry("Input", remark="The rows were given in memory, so no file is named.")]
    else:
        entries = [Entry("Command", [invocation.command]), *map(_input, invocation.inputs)]
        if not invocation.inputs:
            entries.append(Entry("Input", remark="The command read no file."))
        if invocation.notes:
            entries.append(Entry("Notes", remark=" ".join(invocation.notes)))
    if method is not None:
        entries += _method(method)
    return [*entries, Entry("Version", [f"anglewise {version('anglewise')}"])]


def _input(file: Input) -> Entry:
    sha256, n_files, obstacle = file.digest
    if sha256 is None:
        return Entry(file.role, [file.name], f"It has no SHA-256 here, because {obstacle}.")
    remark = "Standard input." if file.name == "-" else ""
    if n_files is not None:
        remark = f"A folder. The digest covers the names and bytes of {counted(n_files, 'file')}."
    return Entry(file.role, [file.name, f"SHA-256 {sha256}"], remark)


def _method(method: Method) -> list[Entry]:
    remark = ""
    fit = method.fitted
    if fit is not None:
        remark = (
            f"Fitted to {counted(fit.n_rows, 'row')} of {counted(fit.n_features, 'feature')}, in "
            f"{counted(fit.n_classes, 'class')}. "
        )
        if fit.members:
            remark += f"It has {counted(len(fit.members), 'member')}. Member 1: "
        remark += settings_in_words(fit.settings, fit.ranks, fit.noise_variance)
    entries = [Entry("Model", [method.estimator], remark)]
    if fit is not None and fit.origin is not None:
        entries.append(Entry("Adapted", remark=origin_in_words(fit.origin, fit.settings.detects)))
    if method.steps:
        entries.append(Entry("Applied first", method.steps))
    if method.options:
        options = ", ".join(f"{name}={value}" for name, value in method.options.items())
        entries.append(Entry("Options", [options]))
    return entries
