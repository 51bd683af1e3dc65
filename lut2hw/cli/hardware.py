"""The commands that make a project and check it."""

import sys
from typing import Any, get_args

import click

from lut2hw.cli.models import model_for_project
from lut2hw.cli.options import (
    DataArgument,
    data_options,
    given,
    json_flag,
    learning_options,
    link_options,
    lossy_options,
    output_option,
    refuse_given,
)
from lut2hw.cli.session import CHECK_FAILED
from lut2hw.families import Family
from lut2hw.report.as_json import to_json

# Only a placeholder: the library checks the value, and suggests the nearest.
_FAMILIES = "|".join(get_args(Family))
_timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Answer `undecided` after this long.",
)


@click.command("compile")
@click.argument("model")
@output_option("DIR", "The project folder")
@click.option("--target", metavar=_FAMILIES, help="The FPGA family.  [default: generic]")
@click.option("--stages", type=int, metavar="N", help="The latency in cycles; 0 has no clock.")
@click.option("--fmax", type=float, metavar="MHZ", help="Take the stages that this clock needs.")
@click.option("--name", metavar="NAME", help="The top module's name.  [default: classifier]")
@click.option("--interface", metavar="plain|stream", help="stream gives AXI4-Stream ports.")
@click.option("--bus-width", type=int, metavar="BITS", help="Take a stream's rows in beats.")
@click.option("--scores", is_flag=True, help="Also put out the score of each class.")
@click.option("--fold", type=int, metavar="N", help="Share hardware over N cycles, as a stream.")
@learning_options
@lossy_options
def compile_(
    model: str,
    output: str,
    data: DataArgument | None,
    inputs: str | None,
    bleach: int | None,
    **options: Any,
) -> None:
    """Compile a model to Verilog, with benches and a datasheet."""
    from lut2hw.report.hardware import design_summary
    from lut2hw.workflow.compile import compile_project

    loaded = model_for_project(model, output, data, inputs, bleach)
    project = compile_project(loaded, output, **given(options))
    print(f"Wrote {output}: {design_summary(project.manifest.model_dump(exclude={'features'}))}")


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--data", metavar="DATA", help="Rows to check, beside the generated ones.")
@click.option("--sim", metavar="icarus|verilator", help="By default, whichever ends sooner.")
@click.option("--netlist", is_flag=True, help="Simulate what Yosys makes of the design.")
@click.option("--family", metavar=_FAMILIES, help="The netlist's family; by default the target.")
@click.option("--random-rows", type=int, metavar="N", help="The number of random rows.")
@click.option("--seed", type=int, metavar="N", help="The seed of the generated rows.")
@click.option("--row", type=int, metavar="N", help="Simulate only this row, counted from 1.")
@click.option("--waves", metavar="FILE.vcd", help="Write a waveform.")
@link_options
@json_flag
@data_options
def verify(folder: str, data: DataArgument | None, as_json: bool, **options: Any) -> None:
    """Simulate a project's Verilog against its model.

    With --port, the answers come from a board instead.
    """
    from lut2hw.flow.project import Project
    from lut2hw.flow.verify import verify

    project = Project.open(folder)
    rows = None if data is None else data.load(project.model)
    link = {name: options.pop(name) for name in ("port", "baud", "timeout")}
    result: Any
    if link["port"] is None:
        refuse_given(link, "applies to a board; add --port")
        result = verify(project, rows, **given(options))
    else:
        from lut2hw.workflow.remote import verify_on_board

        link |= {name: options.pop(name) for name in ("random_rows", "seed")}
        refuse_given(options, "applies to a simulation; leave it out, or --port")
        result = verify_on_board(project, rows=rows, **given(link))
    _conclude(result, result.passed, as_json)


@click.command()
@click.argument("folder", metavar="DIR")
@_timeout_option
@json_flag
def prove(folder: str, as_json: bool, **options: Any) -> None:
    """Prove a project's Verilog equal to its model on every input."""
    from lut2hw.flow.proof import prove

    result = prove(folder, **given(options))
    _conclude(result, result.verdict == "proved", as_json)


@click.command()
@click.argument("first", metavar="MODEL")
@click.argument("second", metavar="MODEL")
@click.option("--match", metavar="auto|name|position", help="How to pair the two models' ports.")
@click.option("--counterexample", metavar="FILE.csv", help="Write a row that parts them here.")
@_timeout_option
@json_flag
def equiv(first: str, second: str, as_json: bool, **options: Any) -> None:
    """Prove two models equal, or find a row that parts them."""
    from lut2hw.workflow.equiv import equiv
    from lut2hw.workflow.outputs import check_output

    if options["counterexample"] is not None:
        check_output(options["counterexample"], first, second)
    result = equiv(first, second, **given(options))
    _conclude(result, result.verdict == "proved", as_json)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--family", metavar=_FAMILIES, help="By default the target; for generic, xilinx.")
@json_flag
def synth(folder: str, family: str | None, as_json: bool) -> None:
    """Count a project's LUTs, gates and flip-flops with Yosys."""
    from lut2hw.flow.synth import synthesize
    from lut2hw.report.hardware import synthesis_report
    from lut2hw.report.terminal import show

    result = synthesize(folder, family=family)
    print(to_json(result)) if as_json else show(*synthesis_report(result))


def _conclude(check: Any, passed: bool, as_json: bool) -> None:
    print(to_json(check) if as_json else check.summary())
    sys.exit(0 if passed else CHECK_FAILED)


COMMANDS = (compile_, verify, prove, synth, equiv)
