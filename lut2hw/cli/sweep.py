"""`lut2hw sweep`."""

import sys

import click

from lut2hw.cli.options import json_flag
from lut2hw.cli.session import CHECK_FAILED
from lut2hw.report.as_json import to_json


@click.command()
@click.argument("config", metavar="CONFIG.yaml")
@click.option("-o", "--output", metavar="DIR", help="The folder, in place of the config's.")
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Trials to run at once on this machine.  [default: one a core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask cluster.")
@json_flag
def sweep(
    config: str, output: str | None, workers: int | None, scheduler: str | None, as_json: bool
) -> None:
    """Train many models, and chart accuracy against LUTs.

    Run it again to resume: finished trials are kept, and failed ones are tried anew.
    """
    from lut2hw.report.sweep import sweep_report
    from lut2hw.report.terminal import show
    from lut2hw.workflow.sweep import sweep

    report = sweep(config, output=output, workers=workers, scheduler=scheduler)
    print(to_json(report)) if as_json else show(*sweep_report(report))
    sys.exit(0 if report.front else CHECK_FAILED)
