"""The commands that take a model and need no outside tool."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lut2hw import progress
from lut2hw.cli.options import (
    DataArgument,
    FieldsCommand,
    data_options,
    given,
    json_flag,
    link_options,
    lossy_options,
    output_option,
    refuse_given,
)
from lut2hw.cli.session import note
from lut2hw.errors import InputError
from lut2hw.report.as_json import to_json
from lut2hw.words import comma_list

if TYPE_CHECKING:
    from lut2hw.model import Model

_ROWS_A_WRITE = 1 << 16


def _import_options() -> type:
    from lut2hw.formats.options import ImportOptions

    return ImportOptions


@click.command("import", cls=FieldsCommand, record=_import_options)
@click.argument("file")
@output_option("MODEL", "The model file")
@click.option("--positive", metavar="A,B,...", help="The labels that a two-class model calls 1.")
@click.option(
    "--training-data",
    metavar="DATA",
    help="For BTHOWeN: the rows that it was trained on, which give its thresholds and labels.",
)
@lossy_options
def import_(file: str, output: str, positive: str | None, **options: Any) -> None:
    """Read a circuit or another tool's model.

    The import is exact unless --inputs or --bleach is given. Every command that takes a MODEL
    reads these files too, but without the options.
    """
    from lut2hw.workflow.outputs import check_model_output

    rows = (options[name] for name in ("data", "training_data"))
    check_model_output(output, file, *(data.source for data in rows if data))
    labels = None if positive is None else comma_list(positive)
    model = imported(file, positive=labels, **options)
    save(model, output)
    if any(feature.format.kind == "f" for feature in model.encoder.features):
        note(
            "Note: its f32 ports are exact, but take many LUTs. --inputs FORMAT, such as s12.8 or "
            "u8, narrows them, and --data DATA counts the predictions that this changes."
        )


@click.command()
@click.argument("model")
@output_option("FILE", "The .aig, .aag, .blif, .c or .dot file")
def export(model: str, output: str) -> None:
    """Write a model as AIGER, BLIF, C or Graphviz."""
    from lut2hw.formats import export_model
    from lut2hw.workflow.importing import read_model
    from lut2hw.workflow.outputs import check_output

    check_output(output, model)
    export_model(read_model(model), output)
    print(f"Wrote {output}")


@click.command()
@click.argument("model")
@json_flag
def info(model: str, as_json: bool) -> None:
    """Show a model's inputs, tables and origin."""
    from lut2hw.report.models import model_report
    from lut2hw.report.terminal import show
    from lut2hw.workflow.describe import describe
    from lut2hw.workflow.importing import read_model

    result = describe(read_model(model))
    print(to_json(result)) if as_json else show(*model_report(result))


@click.command()
@click.argument("model")
@click.argument("data")
@link_options
@data_options
def predict(model: str, data: DataArgument, port: str | None, **link: Any) -> None:
    """Print the model's answer for each row.

    That is the label or, for a plain circuit, its outputs as 0s and 1s with output 0 first.
    With --port the answers come from a board, which must hold this model.
    """
    from lut2hw.workflow.evaluate import predict_pieces
    from lut2hw.workflow.importing import read_model

    loaded = read_model(model)
    if port is None:
        refuse_given(link, "applies to a board; add --port")
        pieces: Iterable[Any] = (
            answers for _, answers in predict_pieces(loaded, data.pieces(loaded))
        )
    else:
        from lut2hw.workflow.remote import predict_on_board

        pieces = [predict_on_board(loaded, data.load(loaded), port, **given(link))]
    # On a terminal the answers show the progress, and a bar would get among them.
    with nullcontext() if sys.stdout.isatty() else progress.task("Predicting"):
        for answers in pieces:
            _print_answers(loaded, answers)


def _print_answers(model: "Model", answers: Any) -> None:
    from lut2hw.data.labels import labels_of_array

    line_of = {c: str(c).replace("\n", r"\n").replace("\r", r"\r") for c in model.classes or ()}
    for start in range(0, len(answers), _ROWS_A_WRITE):
        part = answers[start : start + _ROWS_A_WRITE]
        if model.classes is None:
            lines = labels_of_array(part).astype(str).tolist()
        else:
            lines = [line_of[label] for label in part.tolist()]
        sys.stdout.write("\n".join(lines) + "\n")


@click.command()
@click.argument("model")
@click.argument("data")
@json_flag
@data_options
def evaluate(model: str, data: DataArgument, as_json: bool) -> None:
    """Measure the model's accuracy on labelled rows."""
    from lut2hw.report.models import evaluation_report
    from lut2hw.report.terminal import show
    from lut2hw.workflow.evaluate import evaluate
    from lut2hw.workflow.importing import read_model

    loaded = read_model(model)
    with progress.task(f"Reading {Path(data.source).name}"):
        first = next(pieces := data.pieces(loaded))
    result = evaluate(loaded, chain([first], pieces))
    print(to_json(result)) if as_json else show(*evaluation_report(result))
    if not first.is_split and loaded.origin.get("rows") == result.rows:
        note(
            "Note: the model was trained on just as many rows. If these are the same, expect less "
            "on new ones; `lut2hw train ... --hold-out 0.2` measures that."
        )


def imported(
    file: str,
    data: DataArgument | None,
    inputs: str | None,
    bleach: int | None,
    positive: list[str] | None = None,
    training_data: DataArgument | None = None,
    **options: Any,
) -> "Model":
    """Read a model and take the lossy steps, saying what they changed."""
    from lut2hw.report.terminal import printable
    from lut2hw.workflow.importing import import_model

    training = training_data and training_data.load()
    exact = import_model(file, training_data=training, **given(options)).model
    if "note" in exact.origin:
        note(f"Note: {printable(exact.origin['note'])}.")
    rows = data and data.load(exact)
    result = import_model(exact, inputs=inputs, bleach=bleach, positive=positive, data=rows)
    if result.changed is not None:
        print(f"{result.changed:,} of {result.rows:,} predictions changed")
    elif inputs is not None or bleach is not None:
        note("Predictions may have changed; --data DATA counts how many.")
    return result.model


def model_for_project(
    file: str, folder: str, data: DataArgument | None, inputs: str | None, bleach: int | None
) -> "Model":
    """As `imported`, once it is clear that a project can be written in `folder`."""
    from lut2hw.flow.project import MODEL_FILE
    from lut2hw.workflow.outputs import check_folder, check_output

    check_folder(Path(folder), folder)
    if inputs is not None or bleach is not None:
        check_output(Path(folder, MODEL_FILE), file)
    elif data is not None:
        raise InputError("--data counts what --inputs or --bleach change; give one, or no --data")
    return imported(file, data, inputs, bleach)


def save(model: "Model", output: str) -> None:
    """Write a model's file, and say what it holds."""
    from lut2hw.report.models import model_summary
    from lut2hw.workflow.describe import describe

    model.save(output)
    print(f"Wrote {output}: {model_summary(describe(model))}")


COMMANDS = (import_, export, info, predict, evaluate)
