"""`lut2hw run`, and the commands that help to write its config."""

import shlex
import sys

import click

from lut2hw.cli.options import json_flag
from lut2hw.cli.session import CHECK_FAILED
from lut2hw.report.as_json import to_json
from lut2hw.workflow.learners import LEARNERS

_config_argument = click.argument("config", metavar="[CONFIG.yaml]", default="lut2hw.yaml")


@click.command()
@_config_argument
@click.option("-o", "--output", metavar="DIR", help="The project folder, in place of the config's.")
@json_flag
def run(config: str, output: str | None, as_json: bool) -> None:
    """Go from data to proved, counted Verilog, as a file says.

    The file is lut2hw.yaml unless another is named; `lut2hw init` writes one.
    """
    from lut2hw.report.run import run_report
    from lut2hw.report.terminal import show
    from lut2hw.workflow.run import run

    report = run(config, output=output)
    print(to_json(report)) if as_json else show(*run_report(report))
    sys.exit(0 if report.passed else CHECK_FAILED)


@click.command()
@_config_argument
@click.option("--data", metavar="DATA", help="The rows.  [default: digits]")
@click.option("--train", metavar="|".join(LEARNERS), help="The learner.  [default: wisard]")
@click.option("--import", "model", metavar="FILE", help="A model to import, in place of training.")
def init(config: str, data: str | None, train: str | None, model: str | None) -> None:
    """Write a commented config for `run`; by default lut2hw.yaml."""
    from lut2hw.workflow.init import SCHEMA_FILE, init

    init(config, data=data, train=train, model=model)
    print(f"Wrote {config}, and {SCHEMA_FILE} for editors. Next: lut2hw run {shlex.quote(config)}")


@click.command()
def schema() -> None:
    """Print the JSON Schema of a config."""
    from lut2hw.workflow.schema import config_schema

    print(to_json(config_schema()))


COMMANDS = (init, run, schema)
