"""The commands. Each parses its arguments, calls the library, and prints.

They import the library only when they run, which keeps `--help` quick.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ..options import BatchOrder, Learning, Reading, Training
from ..text import say
from ._invocation import current_invocation, with_written_model
from ._options import (
    DATA_HELP,
    Data,
    Details,
    Id,
    Json,
    MaxGb,
    Model,
    Report,
    Scheduler,
    with_option_sets,
)

if TYPE_CHECKING:
    from ..pages import CommandCall, Document, Invocation, Result

# Output waits in memory up to this size, which holds about a million predictions.
_SPOOLED_BYTES = 2**24


@with_option_sets
def cluster(
    data: Data,
    reading: Reading,
    clusters: Annotated[
        int | None, Option(min=1, metavar="N", help="How many. By default, estimated.")
    ] = None,
    strangers_of: Annotated[
        Path | None, Option(metavar="MODEL", help="Take only the rows that fit no class of it.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT.csv", help="Write each row's cluster, to name them."),
    ] = None,
    report: Report = None,
    json: Json = False,
    details: Details = False,
    id_column: Id = None,
) -> None:
    """Find the kinds of sample without labels, or those among the rows that a model rejects."""
    from ..workflows import cluster_file, cluster_sheet

    result, contents = cluster_file(data, reading, clusters, strangers_of, id_column)
    if output is not None:
        _write([cluster_sheet(result, contents)], output)
        say(f"Wrote {output}.")
    _give(result, report, json, details)


@with_option_sets
def screen(
    data: Data,
    reading: Reading,
    learning: Learning,
    report: Report = None,
    json: Json = False,
    details: Details = False,
    id_column: Id = None,
) -> None:
    """Find outliers, likely wrong labels, duplicates and unfit columns, before a fit."""
    from ..workflows import screen_file

    _give(screen_file(data, reading, learning, id_column), report, json, details)


@with_option_sets
def fit(
    reading: Reading,
    learning: Learning,
    data: Annotated[Path | None, Argument(metavar="DATA", help=DATA_HELP)] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="The file to write.")
    ] = None,
    unlabelled: Annotated[
        Path | None, Option(metavar="FILE", help="More rows to learn from, without labels.")
    ] = None,
    update: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Add the rows to this model; in place, unless -o is given."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="With --update, forget this class first. Repeatable."),
    ] = None,
    scheduler: Scheduler = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="How much each row counts. Only ratios matter.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write a validation report.")
    ] = None,
    id_column: Id = None,
    false_alarm: Annotated[
        float | None,
        Option(metavar="RATE", help="The share of genuine rows that may be rejected; else 0.05."),
    ] = None,
    details: Details = False,
) -> None:
    """Fit a classifier, or for one class a novelty detector."""
    output = output or update
    if output is None:
        raise ValueError("Name the model file to write with -o MODEL.")
    if drop and update is None:
        raise ValueError("--drop needs --update MODEL.")
    if data is None and not drop:
        raise ValueError("Name the DATA to learn from.")
    if update is not None and (learning != Learning() or unlabelled is not None):
        raise ValueError("--update keeps the model's settings, and takes only labelled rows.")
    if scheduler is not None and (unlabelled or reading.labels or reading.no_group):
        raise ValueError("--scheduler takes neither --unlabelled nor --labels, nor --no-group.")
    if false_alarm is not None and not 0 < false_alarm < 1:
        raise ValueError(f"--false-alarm takes a share, such as 0.05 for 5%, not {false_alarm:g}.")

    from ..diagnostics import describe, model_document
    from ..pages import show
    from ..storage import save
    from ..workflows import (
        curvature_advice,
        model_to_save,
        new_model,
        turn_to_write,
        updated_model,
        validation_report,
    )

    training = Training(weight, id_column, false_alarm, scheduler)
    with turn_to_write(output, update):
        if update is None:
            assert data is not None
            trained = new_model(data, reading, learning, training, unlabelled)
            estimator = model_to_save(trained)
        else:
            trained = updated_model(update, data, reading, training, drop or [])
            estimator = trained.estimator
        # The page names the model as it was before an update replaces it.
        invocation = None if report is None else current_invocation()
        save(estimator, output)
        invocation = invocation and with_written_model(invocation, output)
    say(f"Wrote {output}.")
    show(model_document(describe(estimator), every_class=False), details)
    if update is None and unlabelled is None and (advice := curvature_advice(trained)):
        say(advice)
    if report is not None:
        _give_page(validation_report(trained), report, invocation)


@with_option_sets
def predict(
    model: Model,
    data: Data,
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="By default, printed.")
    ] = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Give the K likeliest classes.")] = 1,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Copy this column. Repeatable.")
    ] = None,
    reject: Annotated[
        float | None,
        Option(metavar="RATE", help="Reject at this false-alarm rate, and not at the model's."),
    ] = None,
    no_reject: Annotated[
        bool, Option("--no-reject", help="Leave out the columns rejected and p_value.")
    ] = False,
    scheduler: Scheduler = None,
    set_error: Annotated[
        float | None,
        Option(metavar="E", help="Give a set of classes that misses the true one this often."),
    ] = None,
    per_group: Annotated[
        bool, Option("--per-group", help="Give one answer for the replicates of each sample.")
    ] = False,
) -> None:
    """Write the class of each row, its probability, and whether it fits no class, as CSV."""
    if per_group and scheduler is not None:
        raise ValueError("--per-group does not go with --scheduler.")

    from ..diagnostics import Predictor
    from ..workflows import open_model, prediction_lines

    fitted = open_model(model, reading.max_gb)
    predictor = Predictor(fitted, top, not no_reject, reject, set_error)
    _write(prediction_lines(predictor, data, reading, keep or (), per_group, scheduler), output)


@with_option_sets
def verify(
    model: Model,
    data: Data,
    reading: Reading,
    expect: Annotated[
        str | None,
        Option(metavar="CLASS", help="What all samples are claimed to be. Else, their labels."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="Also write each verdict.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write a certificate.")
    ] = None,
    json: Json = False,
    details: Details = False,
    id_column: Id = None,
) -> None:
    """PASS or FAIL: is each sample what it is claimed to be? Exit with status 3 if any fails."""
    from ..workflows import verdict_lines, verify_file

    result = verify_file(model, data, reading, expect, id_column)
    _give(result, report, json, details)
    if output is not None:
        _write(verdict_lines(result), output)
        say(f"Wrote {output}.")
    raise Exit(0 if result.all_passed else 3)


@with_option_sets
def explain(
    model: Model,
    data: Data,
    reading: Reading,
    row: Annotated[
        list[str] | None,
        Option(
            metavar="N",
            help="Its number in the file, as reports give it; or an id that is no number. "
            "Repeatable. By default, the rows most in doubt.",
        ),
    ] = None,
    sample: Annotated[
        list[str] | None,
        Option(metavar="ID", help="The rows with this id or file name. Repeatable."),
    ] = None,
    report: Report = None,
    json: Json = False,
    details: Details = False,
    id_column: Id = None,
) -> None:
    """Show why a row got its class and not its label or the runner-up, or why it was rejected."""
    from ..workflows import explain_file

    _give(
        explain_file(model, data, reading, row or [], sample or [], id_column),
        report,
        json,
        details,
    )


@with_option_sets
def audit(
    model: Model,
    data: Data,
    reading: Reading,
    report: Report = None,
    json: Json = False,
    details: Details = False,
    max_error: Annotated[
        float | None,
        Option(
            metavar="E", help="Exit with status 3 if the error may reach E, or a class is lost."
        ),
    ] = None,
    id_column: Id = None,
) -> None:
    """Check a model on field data: its error and the reasons, or without labels, drift."""
    if max_error is not None and not 0 < max_error < 1:
        raise ValueError(f"--max-error takes a share, such as 0.05 for 5%, not {max_error:g}.")

    from ..diagnostics import Gate
    from ..pages import CommandCall
    from ..workflows import audit_file

    result = audit_file(model, data, reading, id_column, needs_labels=max_error is not None)
    _give(result, report, json, details, CommandCall(model, data, reading.words()))
    if max_error is not None:
        gate = Gate.of(result, max_error)
        say(f"Gate {'met' if gate.is_met else 'not met'}: {gate.reason}.")
        raise Exit(0 if gate.is_met else 3)


@with_option_sets
def monitor(
    model: Model,
    data: Data,
    reading: Reading,
    batch: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Each row's batch or date. In a folder, its subfolder."),
    ] = None,
    order: Annotated[
        BatchOrder | None,
        Option(help="Where dates have day, month and year; or keep the file's order."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write a control chart.")
    ] = None,
    json: Json = False,
    details: Details = False,
) -> None:
    """Look for a change over a history of batches. Exit with status 3 on an alarm."""
    from ..workflows import monitor_file

    result = monitor_file(model, data, reading, batch, order)
    _give(result, report, json, details)
    raise Exit(3 if result.alarm else 0)


@with_option_sets
def suggest(
    model: Model,
    data: Data,
    reading: Reading,
    n: Annotated[int, Option("-n", min=1, metavar="N", help="How many; 3 a class is a start.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="By default, printed.")
    ] = None,
    id_column: Id = None,
) -> None:
    """Write a sheet of the rows whose labels would help `anglewise adapt` most."""
    from ..workflows import sheet_to_label

    _write([sheet_to_label(model, data, reading, n, id_column)], output)
    if output is not None:
        say(f"Wrote {output}. Fill in its labels, and give it to `anglewise adapt` as --labels.")


@with_option_sets
def adapt(
    model: Model,
    data: Data,
    reading: Reading,
    output: Annotated[
        Path, Option("--output", "-o", metavar="NEW_MODEL", help="The file to write.")
    ],
    report: Report = None,
    details: Details = False,
) -> None:
    """Make a new model for the field, from its rows and a few labels or none."""
    from ..pages import document_of, show
    from ..storage import save
    from ..workflows import adapt_to_file

    new, record = adapt_to_file(model, data, reading)
    save(new, output)
    say(f"Wrote {output}.")
    document = document_of(record)
    if report is not None:
        _give_page(document, report, with_written_model(current_invocation(), output))
    show(document, details)


@with_option_sets
def plan(
    data: Data,
    reading: Reading,
    learning: Learning,
    target_error: Annotated[float, Option(metavar="E", help="A share: 0.05 is 5%.")] = 0.05,
    probability: Annotated[
        float, Option(metavar="P", help="How often Theorem 2's conditions must hold.")
    ] = 0.9,
    report: Report = None,
    json: Json = False,
    details: Details = False,
) -> None:
    """Estimate from a pilot set how many more samples of each class a target error needs."""
    from ..workflows import plan_from_file

    _give(plan_from_file(data, reading, learning, target_error, probability), report, json, details)


def inspect(
    model: Model, report: Report = None, max_gb: MaxGb = 4.0, details: Details = False
) -> None:
    """Show what a model file holds."""
    from ..diagnostics import describe, model_document
    from ..pages import show
    from ..workflows import model_report, open_model

    estimator = open_model(model, max_gb).estimator
    if report is not None:
        _give_page(model_report(estimator), report)
    show(model_document(describe(estimator), every_class=True), details)


def export(
    model: Model,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL.onnx", help="The file to write.")
    ],
    novelty: Annotated[bool, Option("--novelty", help="Also give the novelty p-value.")] = False,
    max_gb: MaxGb = 4.0,
) -> None:
    """Write a model as an ONNX graph, which runs without Python."""
    from ..serving import export_onnx
    from ..workflows import open_model

    export_onnx(open_model(model, max_gb).estimator, output, novelty=novelty)
    say(f"Wrote {output}.")


def demo(
    report: Annotated[Path, Option(metavar="OUT.html", help="The page to write.")] = Path(
        "anglewise-demo.html"
    ),
    details: Details = False,
) -> None:
    """Fit to scikit-learn's digits, verify one, audit on some that lie off centre, and adapt."""
    from ..pages import show
    from ..workflows import demo_steps

    for heading, document, has_page in demo_steps():
        print(heading, flush=True)
        show(document if details else document.opening, details)
        if has_page:
            _give_page(document, report)
        print()


COMMANDS: list[Callable[..., None]] = [
    cluster,
    screen,
    fit,
    predict,
    verify,
    explain,
    audit,
    monitor,
    suggest,
    adapt,
    plan,
    inspect,
    export,
    demo,
]


def _give(
    result: "Result",
    report: Path | None,
    json: bool,
    details: bool,
    call: "CommandCall | None" = None,
) -> None:
    """Print a result as text or JSON, and write any page."""
    from ..pages import as_json, document_of, show

    document = document_of(result, call)
    if report is not None:
        _give_page(document, report)
    if json:
        print(as_json(result, document, call))
    else:
        show(document, details)


def _give_page(document: "Document", report: Path, invocation: "Invocation | None" = None) -> None:
    from ..pages import write_page

    write_page(document, report, invocation or current_invocation())
    say(f"Wrote {report}.")


def _write(pieces: Iterable[bytes], output: Path | None) -> None:
    """To a file or to standard output, but only once all is there: an error leaves no half."""
    from ..writing import replacing

    if output is not None:
        with replacing(output) as file:
            file.writelines(pieces)
        return
    with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as waiting:
        for piece in pieces:
            waiting.write(piece)
        waiting.seek(0)
        shutil.copyfileobj(waiting, sys.stdout.buffer)
    sys.stdout.flush()
