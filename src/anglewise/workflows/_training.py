"""A new model from a file, or an old one brought up to date."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..arrays import Array
from ..axes import Columns
from ..diagnostics import Screening, curvature, inside_sections, validation_document, validation_of
from ..estimators import (
    UNNAMED_CLASS,
    FeatureSelector,
    FittedModel,
    SemiSupervisedSubspaceClassifier,
    SubspaceNoveltyDetector,
    checked_rows,
    classes_to_forget,
    fills_gaps,
    final_step,
    fit_of,
    fit_to_source,
    forget_classes,
    mark_labels_from_clusters,
    narrowed,
    remember_columns,
)
from ..fitting import Fit, with_text_labels, without_classes
from ..labels import group_numbers, matched_codes, warn_of_letter_case
from ..naming import Features, Naming
from ..options import Learning, Reading, Training
from ..pages import Document, short_row_name
from ..readers import Contents, DataFile, gather, typed_labels
from ..samples import Rows, fit_steps, fixed_random_keys, sample_size, steps_of, stratified_sample
from ..text import counted, percent, printable, say
from ..writing import locked
from ._checking import screen_contents
from ._estimators import chosen_steps, estimator_for, for_columns
from ._reading import (
    as_classes,
    columns_for,
    columns_to_learn,
    naming_of,
    only_labelled,
    open_data,
    open_model,
    read_data,
    table_for,
    with_replicates,
)
from ._scheduler import connected
from ._training_rows import ClusterRows, LocalRows

# More points than this only make a page heavy.
_PLOTTED_ROWS = 1000
# So many outliers or columns are named in a note.
_MOST_NAMED = 50


class Trained(NamedTuple):
    """The estimator, and the file's contents if they were read on this machine."""

    estimator: Any
    contents: Contents | None


def new_model(
    path: Path, reading: Reading, learning: Learning, training: Training, unlabelled: Path | None
) -> Trained:
    with connected(training.scheduler) as client:
        trained = _new(path, reading, learning, unlabelled, _request(training), client)
    return _at_rate(trained, training.false_alarm)


def updated_model(
    model: Path, path: Path | None, reading: Reading, training: Training, drop: list[str]
) -> Trained:
    """Without the classes to `drop`, and with the rows of any file."""
    with connected(training.scheduler) as client:
        trained = _updated(model, path, reading, drop, _request(training), client)
    return _at_rate(trained, training.false_alarm)


def turn_to_write(output: Path, updated: Path | None) -> AbstractContextManager[None]:
    """Between reading a model and replacing it, no other update may do the same."""
    if updated is None or not updated.is_file() or updated.resolve() != output.resolve():
        return nullcontext()
    return locked(output, partial(say, f"Waiting for another update of {output} to finish."))


def validation_report(trained: Trained) -> Document:
    """What the held-out rows say of the model, and what screening finds in its file."""
    estimator, contents = trained
    screening: Screening | str = "No rows were read on this machine, so none were screened."
    if contents is not None:
        try:
            screening = screen_contents(clone(estimator), contents)
        except ValueError as error:
            screening = f"The rows were not screened. {error}"
    naming = _naming(estimator) if contents is None else naming_of(contents)
    inside = inside_sections(estimator, naming, _some_rows(trained, _PLOTTED_ROWS))
    return validation_document(validation_of(estimator), inside, screening, _row_namer(trained))


def model_report(estimator: Any) -> Document:
    """The same as far as the model file shows it."""
    inside = inside_sections(estimator, _naming(estimator), None)
    screening = "The model file holds no rows, so none were screened."
    found = validation_document(validation_of(estimator), inside, screening, lambda position: None)
    return replace(found, title="Model report")


def model_to_save(trained: Trained) -> Any:
    """After --select, it takes only the columns that it needs."""
    estimator = trained.estimator
    selector = next(
        (s for s in FittedModel(estimator).steps if isinstance(s, FeatureSelector)), None
    )
    if selector is None:
        return estimator
    n_features = estimator.n_features_in_
    chosen = Features.of(_naming(estimator), n_features).listed(
        np.sort(selector.order_), _MOST_NAMED
    )
    say(f"Selected {counted(len(selector.order_), 'column')}: {chosen}.")
    rows = _some_rows(trained, sample_size(n_features))
    found = estimator if rows is None else narrowed(estimator, rows)
    if found is estimator:
        cause = "it was fitted on a cluster" if rows is None else "an earlier step reads them all"
        say(f"The model still needs all {n_features:,} columns, since {cause}.")
    elif found.n_features_in_ > len(selector.order_):
        say(f"With the windows of its filter, the model needs {found.n_features_in_:,} columns.")
    return found


def _naming(estimator: Any) -> Naming:
    fitted = FittedModel(estimator)
    naming = Naming.for_model(fitted, None)
    columns = fitted.columns
    if columns is None or columns.named:
        return naming
    return replace(naming, features=[f"column {number}" for number in columns.features])


def _some_rows(trained: Trained, count: int) -> Rows | None:
    """A sample of the file's rows that the model has learnt from, under the model's labels."""
    contents = trained.contents
    if contents is None:
        return None
    fitted = FittedModel(trained.estimator)
    codes = np.zeros(len(contents), dtype=np.intp)
    if contents.y is not None:
        codes = np.where(contents.labelled, matched_codes(contents.y, fitted.classes), -1)
    used = np.flatnonzero(codes >= 0)
    chosen = used[stratified_sample(fixed_random_keys(len(used)), codes[used], count)]
    groups = None if contents.groups is None else contents.groups[chosen]
    rows = Rows.of(contents.rows(chosen), fitted.classes[codes[chosen]], groups, allow_nan=True)
    return replace(rows, n_given=len(used))


def _row_namer(trained: Trained) -> Callable[[int], str | None]:
    """From a position among all rows that the model was given to a name, if it is in the file."""
    contents = trained.contents
    if contents is None or (contents.y is not None and not contents.labelled.all()):
        return lambda position: None
    naming = naming_of(contents)
    last = final_step(trained.estimator)
    # An update's rows follow the earlier ones, and rows without labels follow the file's.
    is_self_trained = isinstance(last, SemiSupervisedSubspaceClassifier)
    first = 0 if is_self_trained else fit_of(last).n_given - len(contents)

    def name_row(position: int) -> str | None:
        if not 0 <= position - first < len(contents):
            return None
        return short_row_name(naming, position - first)

    return name_row


def _request(training: Training) -> dict[str, Any]:
    return {"weight": training.weight, "identify": training.id_column or training.scheduler is None}


def _at_rate(trained: Trained, false_alarm: float | None) -> Trained:
    if false_alarm is not None:
        final_step(trained.estimator).set_params(false_alarm=false_alarm)
    return trained


def _new(
    path: Path,
    reading: Reading,
    learning: Learning,
    unlabelled: Path | None,
    request: dict[str, Any],
    client: Any,
) -> Trained:
    estimator = estimator_for(learning, calibrate=True)
    rows = _rows(path, reading, client, unlabelled is None, **request, **columns_to_learn(learning))
    columns = rows.source.roles.columns
    labels = np.array([UNNAMED_CLASS]) if rows.labels is None else rows.labels
    n_classes = len(set(labels.tolist()) - {""})
    if not n_classes:
        sort = "Give each class a subfolder, or name a table of --labels. " if path.is_dir() else ""
        raise ValueError(f"{path}: every label is empty. {sort}For one class, add --no-label.")
    some_unlabelled = unlabelled is not None or n_classes < len(labels)
    if n_classes == 1:
        if some_unlabelled:
            raise ValueError("Unlabelled rows can be used only with two or more classes.")
        say("There is one class, so the model is a novelty detector.")
        estimator = estimator_for(learning, SubspaceNoveltyDetector)
    estimator = for_columns(estimator, columns, learning)
    with warnings.catch_warnings():
        # The description of the model says so, and at the rate that the command is given.
        warnings.filterwarnings("ignore", "This model cannot yet reject")
        if isinstance(rows, LocalRows) and some_unlabelled:
            estimator = _self_trained(rows.contents, reading, learning, unlabelled)
        elif isinstance(rows, LocalRows) and (X := rows.contents.X) is not None:
            others = {"groups": rows.contents.groups, "sample_weight": rows.contents.weights}
            fit_steps(estimator, table_for(columns, X), labels[rows.codes], **others)
        else:
            _note_columns(estimator, columns)
            fit_to_source(estimator, rows.blocks(_typed(labels), estimator))
    _require_values(estimator, columns, path)
    remember_columns(estimator, columns)
    if rows.source.labels_name_clusters:
        mark_labels_from_clusters(estimator)
    _say_copies(fit_of(estimator), rows)
    _say_outliers(fit_of(estimator).outliers, rows)
    _say_preprocessing(estimator)
    return Trained(estimator, rows.contents if isinstance(rows, LocalRows) else None)


def _updated(
    model: Path,
    path: Path | None,
    reading: Reading,
    drop: list[str],
    request: dict[str, Any],
    client: Any,
) -> Trained:
    old = open_model(model, reading.max_gb)
    estimator = old.estimator
    last = final_step(estimator)
    if old.members:
        raise ValueError(
            f"{model} is an ensemble, which cannot be updated: its members, their weights and "
            "their kernels were chosen for the rows and classes that it has.\nFit again on all "
            "rows, or use “anglewise adapt” for rows from new conditions or of new classes."
        )
    dropped = classes_to_forget(last, as_classes(np.array(drop, dtype=object), last.classes_))
    if path is None:
        forget_classes(last, dropped)
        return Trained(estimator, None)
    n_earlier = fit_of(last).n_given
    rows = _rows(path, reading, client, True, n_earlier, **request, **columns_for(estimator))
    earlier = without_classes(fit_of(estimator), dropped)
    _say_weights(rows.source, earlier)
    if rows.labels is None:
        if len(last.classes_) > 1 or not old.detects:
            raise ValueError(f"{path}: an update needs labels. Name their column with --label.")
        labels = last.classes_
    else:
        labels = as_classes(rows.labels, last.classes_)
        if not isinstance(last.classes_.tolist()[0], str):
            new = np.array([isinstance(label, str) for label in labels])
            labels[new] = _typed(labels[new])
            if any(isinstance(label, str) and label for label in labels):
                earlier = with_text_labels(earlier)
                labels = labels.astype(str).astype(object)
    warn_of_letter_case(earlier.summary.classes, labels)
    fit_to_source(last, rows.blocks(labels, estimator), earlier)
    if rows.source.labels_name_clusters:
        mark_labels_from_clusters(estimator)
    _say_outliers(fit_of(estimator).outliers[len(earlier.outliers) :] - earlier.n_given, rows)
    return Trained(estimator, rows.contents if isinstance(rows, LocalRows) else None)


def curvature_advice(trained: Trained) -> str | None:
    """What to say if the held-out rows of a new classifier suggest curved classes."""
    found = trained.contents
    if found is None or found.y is None or not found.labelled.all():
        return None
    fitted = FittedModel(trained.estimator)
    is_ensemble = bool(fitted.members)
    if fitted.detects or fitted.has_labels_from_clusters:
        return None
    if is_ensemble and found.groups is not None:
        return None
    columns = found.source.roles.columns

    def rows_at(positions: Array) -> Any:
        return table_for(columns, found.rows(positions))

    groups = group_numbers(found.groups, len(found))
    seen = curvature(fitted, rows_at, pd.factorize(found.y)[0], groups)
    if seen is None:
        return None
    if is_ensemble:
        return (
            "Rows lie very near others of their class. If those are replicates of one sample, the "
            "accuracy above is too high: name them with --group."
        )
    advice = (
        f"The classes look curved: of the held-out rows, the nearest neighbour gets "
        f"{percent(seen.neighbours)} right, and this model {percent(seen.model)}. Try --ensemble."
    )
    if found.groups is None:
        advice += " If rows are replicates, which looks the same, name them with --group first."
    return advice


def _say_preprocessing(estimator: Any) -> None:
    last = final_step(estimator)
    if getattr(last, "preprocessing", None) and not FittedModel(last).members:
        say(f"--preprocess auto chose {chosen_steps(estimator) or 'no further step'}.")


def _note_columns(estimator: Any, columns: Columns) -> None:
    """Tell each step which columns there are, which is all that those before the last learn.

    The example is not transformed, since a step such as the logarithm may refuse its values.
    """
    *steps, last = steps_of(estimator)
    example = table_for(columns, np.zeros((1, len(columns.features))))
    for step in steps:
        step.fit(example)
        example = np.asarray(example)
    checked_rows(last, example, reset=True)


def _require_values(estimator: Any, columns: Columns, path: Path) -> None:
    """Refuse a model whose imputer found no value to fill a column with."""
    if not fills_gaps(estimator):
        return
    imputer = steps_of(final_step(estimator).transformer_)[0]
    empty = np.flatnonzero(imputer.empty_)
    if empty.size:
        name = printable(columns.features[empty[0]])
        raise ValueError(
            f'{path}: --impute found no value in {counted(len(empty), "column")}, such as "{name}"'
            ", among the rows that it learns from.\nLeave such columns out with --ignore."
        )


def _say_copies(fit: Fit, rows: LocalRows | ClusterRows) -> None:
    has_groups = (
        rows.contents.groups is not None
        if isinstance(rows, LocalRows)
        else rows.source.roles.groups
    )
    n_rows = fit.summary.counts.sum() + len(fit.outliers)
    n_samples = fit.group_counts.sum()
    if n_samples < n_rows and not has_groups:
        say(
            f"Took near copies for replicates, and held them out together: {n_rows:,} rows are "
            f"{counted(n_samples, 'sample')}. --no-group turns this off."
        )


def _say_outliers(positions: Array, rows: LocalRows | ClusterRows) -> None:
    if not len(positions):
        return
    where = "at the positions, from 0,"
    if isinstance(rows, LocalRows):
        found = rows.contents
        positions = (found.places if found.y is None else found.places[found.labelled])[positions]
        line = "column" if rows.source.table.samples_in_columns else "row"
        where = f"in the file's {line}s" if len(positions) > 1 else f"in the file's {line}"
        names = rows.source.table.row_names
        if names:
            where = "in"
            positions = np.array([names[place - 1] for place in positions])
    listed = ", ".join(map(str, positions[:_MOST_NAMED]))
    if len(positions) > _MOST_NAMED:
        listed += ", …"
    count = counted(len(positions), "outlier")
    say(f"Set aside {count}, far from the other rows, {where} {listed}.")


def _say_weights(source: DataFile, earlier: Fit) -> None:
    """Old and new rows must be weighed on one scale, which only the user can check."""
    summary = earlier.summary
    column = source.roles.weight
    usual = summary.masses.sum() / summary.counts.sum() if summary.counts.any() else 1
    if column is not None:
        name = source.table.names[column]
        say(f'Took the weights from "{name}". Those of the earlier rows average {usual:.3g}.')
    elif not np.isclose(usual, 1):
        warnings.warn(
            f"The model's rows have weights that average {usual:.3g}, and each new row gets 1. "
            "To weigh them alike, name a column with --weight.",
            stacklevel=2,
        )


def _rows(
    path: Path, reading: Reading, client: Any, in_blocks: bool, n_earlier: int = 0, **request: Any
) -> LocalRows | ClusterRows:
    if client is None:
        found = read_data(path, reading, in_blocks, learns=True, weighs=True, **request)
        if found.source.labels_name_clusters:
            # Learning from the other rows would put unsure ones and outliers into the classes.
            found = only_labelled(found)
        return LocalRows(with_replicates(found, reading, n_earlier=n_earlier))
    return ClusterRows(
        open_data(path, reading, weighs=True, **request), reading.drop_incomplete, client
    )


def _typed(labels: Array) -> Array:
    """Whole numbers as such, even if "" stands among them."""
    typed = labels.astype(object)
    known = labels.astype(str) != ""
    typed[known] = typed_labels(typed[known].astype(str))
    return typed


def _self_trained(found: Contents, reading: Reading, learning: Learning, more: Path | None) -> Any:
    if found.X is None:
        say("Learning from rows without labels takes all rows in memory.")
        found = gather(found.source, reading.drop_incomplete)
    columns = found.source.roles.columns
    groups = found.groups
    weights = found.weights
    distinct, codes = np.unique(np.asarray(found.y), return_inverse=True)
    X = np.asarray(found.X)
    y = _typed(distinct)[codes]
    if more is not None:
        bare = replace(reading, label=None, labels=None, no_label=True, group=None, ignore=None)
        extra = read_data(more, bare, weighs=True, like=columns, impute=learning.impute)
        X = np.vstack([X, np.asarray(extra.X)])
        y = np.append(y, [""] * len(extra))
        if groups is not None:
            own = range(len(extra)) if extra.groups is None else extra.groups
            groups = np.append(groups, [f"\n{group}" for group in own])
        if weights is not None:
            usual = np.full(len(extra), weights.mean())
            weights = np.append(weights, usual if extra.weights is None else extra.weights)
    say(f"Learning also from {counted(int((y == '').sum()), 'row')} without a label.")
    estimator = estimator_for(
        learning, SemiSupervisedSubspaceClassifier, calibrate=True, unlabelled=""
    )
    estimator = for_columns(estimator, columns, learning)
    return fit_steps(estimator, table_for(columns, X), y, groups=groups, sample_weight=weights)
