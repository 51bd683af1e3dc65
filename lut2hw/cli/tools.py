"""`lut2hw tools`."""

import click

from lut2hw.cli.options import json_flag
from lut2hw.report.as_json import to_json


@click.group(invoke_without_command=True)
@json_flag
@click.pass_context
def tools(ctx: click.Context, as_json: bool) -> None:
    """List the outside tools, or install a simulator."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, as_json=as_json)


@tools.command("list")
@json_flag
def list_(as_json: bool) -> None:
    """Show which copy of each tool would be used."""
    from lut2hw.external.simulators import survey
    from lut2hw.report.terminal import figures, show

    found = survey()
    rows = [(tool.name, tool.version, tool.path, tool.note) for tool in found]
    headings = ("Tool", "Version", "Path", "Note")
    print(to_json(found)) if as_json else show(figures(headings, rows, words=len(headings)))


@tools.command()
@click.argument("names", nargs=-1, metavar="[icarus|verilator]...")
def install(names: tuple[str, ...]) -> None:
    """Install simulators from conda-forge in the user's cache; by default Icarus."""
    from lut2hw.external import simulators

    for name in names or ("icarus",):
        simulator = simulators.install(name)
        print(f"{simulator} is at {simulator.program}")
