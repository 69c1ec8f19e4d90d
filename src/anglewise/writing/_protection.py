"""The one rule that decides whether a command's output may replace a file."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..readers import (
    CLUSTER_CELL,
    CLUSTER_HEADINGS,
    SHEET_CHECK,
    SHEET_LABEL,
    SHEET_ROW,
    Options,
    files_in,
    first_rows,
    is_own_output,
    key,
    rows_of,
)
from ._atomic import is_stream, require_writable

# So many bytes at the start of a file show whether we wrote it.
_START = 2**16


def require_replaceable(output: Path, inputs: Collection[Path], is_sheet: bool = False) -> None:
    """Refuse an output that would destroy an input, or labels that somebody has typed.

    A sheet may have been changed past knowing, so a new one replaces only a sheet that is empty.
    """
    require_writable(output)
    if not output.exists():
        return
    if any(path.exists() and output.samefile(path) and output.is_file() for path in inputs):
        raise ValueError(f"{output} is also an input. Write to another file.")
    if is_stream(output) or not output.stat().st_size:
        return
    with output.open("rb") as file:
        is_ours = is_own_output(file.read(_START))
    for folder in filter(Path.is_dir, inputs):
        if not is_ours and any(output.samefile(folder / name) for name in files_in(folder)):
            raise ValueError(f"{output} is one of the files in {folder}. Write to another file.")
    if (is_sheet or _has_labels(output, is_ours)) and not _is_empty_sheet(output):
        raise ValueError(f"{output} may be a sheet that has been filled in. Write to another file.")


def _has_labels(path: Path, is_ours: bool) -> bool:
    """Whether it has the heading of a sheet or of labels, other than one that we copied."""
    try:
        rows = first_rows(path)
    except Exception:
        # The libraries for workbooks and text raise all kinds of errors on other files.
        return False
    if is_ours:
        # Our tables begin with their headings. The text of a page may have any word further on.
        rows = rows[:1]
    if is_ours and rows and "predicted" in rows[0]:
        rows = [rows[0][rows[0].index("predicted") :]]
    return any(key(cell) in (SHEET_ROW, SHEET_LABEL) for row in rows for cell in row)


def _is_empty_sheet(path: Path) -> bool:
    """Whether it has the columns of a sheet, and nothing in its labels or after them."""
    try:
        header, *lines = rows_of(path, Options())[0]
    except Exception:
        return False
    names = [key(name) for name in header]
    if names[:1] != [SHEET_ROW] or SHEET_LABEL not in names:
        return False
    first_blank = names.index(SHEET_LABEL)
    # An id may follow the row's number, and a check may follow that.
    written = [name for name in names[:first_blank] if name not in CLUSTER_HEADINGS]
    is_as_written = len(written) <= 2 or written[2:] == [SHEET_CHECK]
    ours = [place for place, name in enumerate(names[:first_blank]) if name in CLUSTER_HEADINGS]
    cells = {cell for line in lines for place, cell in enumerate(line) if place in ours}
    is_as_written &= all(map(CLUSTER_CELL.fullmatch, cells))
    return is_as_written and not any(_holds_text(line[first_blank:]) for line in lines)


def _holds_text(cells: Sequence[str]) -> bool:
    return any(cell.strip() for cell in cells)
