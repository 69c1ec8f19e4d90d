from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ._messages import say
from ._options import DATA_HELP, Id, Learning, Reading, Scheduler, with_option_sets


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

    from ..diagnostics import describe, final_step
    from ..files import locked, save
    from ..report import model_document, show
    from ._cluster import connected
    from ._invocation import current_invocation
    from ._training import curvature_advice, new_estimator, updated_estimator
    from ._validation import give_validation

    request = {"weight": weight, "identify": id_column or scheduler is None}
    # Between reading a model and replacing it, no other update may do the same.
    in_place = update is not None and update.is_file() and update.resolve() == output.resolve()
    waiting = partial(say, f"Waiting for another update of {output} to finish.")
    with locked(output, waiting) if in_place else nullcontext(), connected(scheduler) as client:
        if update is None:
            assert data is not None
            estimator, rows = new_estimator(data, reading, learning, unlabelled, request, client)
        else:
            estimator, rows = updated_estimator(update, data, reading, drop or [], request, client)
        if false_alarm is not None:
            final_step(estimator).set_params(false_alarm=false_alarm)
        invocation = None if report is None else current_invocation()
        save(estimator, output)
    say(f"Wrote {output}.")
    show(model_document(describe(estimator), every_class=False))
    if update is None and unlabelled is None and (advice := curvature_advice(estimator, rows)):
        say(advice)
    if report is not None:
        give_validation(estimator, rows, report, invocation)
