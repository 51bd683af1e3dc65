"""The commands that put a model on a board, and teach it there."""

import sys
import time
from typing import Any

import click

from lut2hw.cli.models import model_for_project, save
from lut2hw.cli.options import (
    DataArgument,
    data_options,
    given,
    json_flag,
    learning_options,
    link_options,
    lossy_options,
    output_option,
)
from lut2hw.cli.session import CHECK_FAILED, note
from lut2hw.report.as_json import to_json

_WATCH_SECONDS = 0.2


def _boards(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    from lut2hw.flow.board.description import board_names

    return [name for name in board_names() if name.startswith(incomplete)]


@click.command()
@click.argument("model")
@click.option(
    "--board",
    required=True,
    metavar="NAME",
    shell_complete=_boards,
    help="icebreaker, ulx3s, ulx3s-45f, ulx3s-12f, tang-nano-9k, arty-a7, or a YAML file.",
)
@output_option("DIR", "The project folder")
@click.option("--fold", type=int, metavar="N", help="Share hardware over N cycles; 1 unrolls.")
@click.option("--stages", type=int, metavar="N", help="Unroll, with this latency in cycles.")
@learning_options
@click.option("--baud", type=int, metavar="RATE", help="The link's rate; by default the board's.")
@click.option("--seed", type=int, metavar="N", help="The placer's seed.  [default: 1]")
@json_flag
@lossy_options
def build(
    model: str,
    output: str,
    data: DataArgument | None,
    inputs: str | None,
    bleach: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make a bitstream for a board, and report its size and timing.

    Unless told otherwise, it chooses the pipelining and the folding that fit the board.
    """
    from contextlib import redirect_stdout

    from lut2hw.flow.board.description import load_board
    from lut2hw.report.board import build_report
    from lut2hw.report.terminal import show
    from lut2hw.workflow.build import build

    options["board"] = load_board(options["board"])
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        loaded = model_for_project(model, output, data, inputs, bleach)
    result = build(loaded, output, **given(options))
    print(to_json(result)) if as_json else show(*build_report(result, output))
    sys.exit(0 if result.passed else CHECK_FAILED)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--flash", is_flag=True, help="Write the flash, so that it outlasts a power cycle.")
def program(folder: str, flash: bool) -> None:
    """Load a built project into its board, with openFPGALoader."""
    from lut2hw.flow.board.built import program

    print(f"Loaded {program(folder, flash=flash)}")


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--netlist", is_flag=True, help="Simulate what Yosys makes of the design.")
@click.option("--sim", metavar="icarus|verilator", help="The simulator.  [default: icarus]")
@click.option("--noise", type=float, metavar="X", help="The chance that a byte is spoilt.")
@click.option("--seed", type=int, metavar="N", help="The seed of the noise.")
def emulate(folder: str, **options: Any) -> None:
    """Simulate a built project's board, and print its port."""
    from lut2hw.workflow.remote import emulate

    with emulate(folder, **given(options)) as board:
        print(board.port, flush=True)
        note(f"{board.simulator} stands in for the board. Ctrl-C ends it.")
        while board.error is None:
            time.sleep(_WATCH_SECONDS)


@click.command()
@click.argument("model")
@click.argument("data")
@output_option("MODEL", "The model with the board's new counters")
@link_options
@data_options
def learn(model: str, data: DataArgument, output: str, port: str | None, **options: Any) -> None:
    """Have a WiSARD on a board learn more rows.

    Its counters are then read back, and compared with those that the same rows give in Python.
    """
    from lut2hw.workflow.importing import read_model
    from lut2hw.workflow.outputs import check_model_output
    from lut2hw.workflow.remote import learn_on_board

    if port is None:
        raise click.UsageError("Missing option '--port'.")
    check_model_output(output, model, data.source)
    loaded = read_model(model)
    result = learn_on_board(loaded, data.load(loaded, to_learn=True), port, **given(options))
    save(result.model, output)
    if result.full_counters:
        note(f"Note: {result.full_counters:,} counters are full, at {result.counter_bits} bits.")
    if not result.passed:
        print(f"FAILED: the board's counters are not those that the {result.rows:,} rows give")
        sys.exit(CHECK_FAILED)
    print(f"Passed: after {result.rows:,} rows the board's counters equal the Python model's")


COMMANDS = (build, program, emulate, learn)
