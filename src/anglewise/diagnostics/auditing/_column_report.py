"""The columns that have changed in the field, in words."""

from typing import Any

import numpy as np

from ...arrays import Integers
from ...naming import Features, Naming
from ...pages import Chart, Content, Listing, Section
from ...text import counted, names
from ._changed_columns import ChangedColumns, ColumnChanges
from ._record import Audit

# So many classes are listed with changes of their own, which is a few screenfuls.
_MOST_LISTED = 20
# Each class gets so many lines, so that no class fills the table.
_MOST_IN_A_CLASS = 3
# More bars than this cannot be read on a phone.
_MOST_BARS = 12
# Fewer bars say no more than the table.
_LEAST_BARS = 3


def columns_section(audit: Audit) -> Section:
    return changed_columns_section(audit.columns, audit._naming, audit.mistakes is not None)


def changed_columns_section(found: ChangedColumns, naming: Naming, by_labels: bool) -> Section:
    parts = list[Content]()
    overall = found.overall
    if overall is None:
        return Section("Columns that changed", [f"Not tested. {found.caveat}"])
    features = Features.of(naming, len(overall._differences))
    bands = features.bands(overall.features, overall.kinds)
    if bands:
        rows = [_cells(features, overall, band) for band in bands]
        parts += [
            f"{len(overall.features):,} of {counted(len(features.names), 'column')} changed beyond "
            "chance, the clearest first. The change is that of the mean, in your units, and in "
            "standard deviations within a class.",
            Listing(_HEADER, rows, 2),
            *_chart(features, overall),
        ]
    else:
        parts.append("Over all rows, no column has changed by more than chance explains.")
    if found.by_class:
        rows = [
            [one.label, *_cells(features, one, band)]
            for one in found.by_class[:_MOST_LISTED]
            for band in features.bands(one.features, one.kinds)[:_MOST_IN_A_CLASS]
        ]
        first = "Class" if by_labels else "Classified as"
        shown = f" Shown: {_MOST_LISTED}." if len(found.by_class) > _MOST_LISTED else ""
        parts += [
            f"The clearest changes in each of the {counted(len(found.by_class), 'class')} that "
            f"show any.{shown}"
            if len(found.by_class) > 1
            else "One class shows changes of its own.",
            Listing([first, *_HEADER], rows, 3),
        ]
    return Section("Columns that changed", [*parts, *filter(None, [found.caveat])], "measured")


def column_findings(columns: ChangedColumns, naming: Naming) -> list[str]:
    """A sentence for the verdict, if any column has changed."""
    overall = columns.overall
    by_class = columns.by_class
    if overall is None or not (overall.features.size or by_class):
        return []
    found = overall if overall.features.size else by_class[0]
    features = Features.of(naming, len(overall._differences))
    band = features.bands(found.features, found.kinds)[0]
    first = band[0]
    scope = "" if found is overall else f" in {names([found.label])}"
    if columns.caveat:
        scope += " after preprocessing"
    size = f"{abs(found.changes[first]):.3g}"
    relative = abs(found.relative[first])
    if np.isfinite(relative) and relative >= 0.01:
        size = f"{relative:.0%}"
    if len(band) > 1:
        size = f"up to {size}"
    how = {
        "stuck": "stuck at one value",
        "noisier": "much noisier",
        "erratic": "wild in some rows",
    }.get(found.kinds[first], f"{size} {found.kinds[first]}")
    what = f"{features.band_name(found.features[band])} {'is' if len(band) == 1 else 'are'} {how}"
    if len(band) == len(found.features):
        return [f"{'One column' if len(band) == 1 else 'One band'} changed{scope}: {what}."]
    return [f"{len(found.features):,} columns changed{scope}; most clearly, {what}."]


def features_of(audit: Audit) -> Features:
    assert audit.columns.overall is not None
    return Features.of(audit._naming, len(audit.columns.overall._differences))


_HEADER = ["Column", "Now", "Change", "In per cent", "In deviations"]


def _cells(features: Features, found: ColumnChanges, band: Integers) -> list[object]:
    """A band is described by its clearest column."""
    first = band[0]
    figures = found.changes[first], 100 * found.relative[first], found.deviations[first]
    texts = [
        form.format(value) if np.isfinite(value) else "–"
        for form, value in zip(("{:+.3g}", "{:+.1f}%", "{:+.2f}"), figures, strict=True)
    ]
    return [features.band_name(found.features[band]), found.kinds[first], *texts]


def _chart(features: Features, found: ColumnChanges) -> list[Chart]:
    if features.kind != "table":
        caption = "The field's mean less that of training, in your units. "
        caption += (
            "Dots mark the columns that changed beyond chance."
            if features.kind == "curve"
            else "Blue is higher; on the right, only the pixels that changed beyond chance."
        )
        return [Chart(lambda ax: _draw_differences(ax, features, found), caption, 2.4)]
    shown = np.flatnonzero(np.isfinite(found.deviations))[:_MOST_BARS]
    if len(shown) < _LEAST_BARS:
        return []
    labels = [features.names[k] for k in found.features[shown]]

    def draw(ax: Any) -> None:
        from ...plots import draw_bars

        draw_bars(ax, found.deviations[shown], labels, "change, in standard deviations")

    return [Chart(draw, "The clearest changes.", 0.9 + 0.24 * len(shown), labels)]


def _draw_differences(ax: Any, features: Features, found: ColumnChanges) -> None:
    from ...plots import COLOURS, draw_curve, draw_image, panels

    differences = found._differences
    changed = found.features
    if features.kind == "image":
        left, right = panels(ax, 1, 2)
        marked = np.bincount(changed, found.changes, len(differences)).astype(float)
        draw_image(left, differences, features.image_size, "difference")
        draw_image(right, marked, features.image_size, "beyond chance")
        return
    draw_curve(ax, features.axis, differences)
    ax.axhline(0, color="black", linewidth=0.5)
    ax.plot(features.axis[changed], differences[changed], ".", color=COLOURS[1], markersize=4)
    ax.set_xlabel(features.axis_name, parse_math=False)
    ax.set_ylabel(f"change in {features.quantity}", parse_math=False)
