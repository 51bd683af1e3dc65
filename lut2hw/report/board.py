"""The terminal report of a build."""

from typing import TYPE_CHECKING

from rich.console import RenderableType

from lut2hw.report.terminal import facts, figures, verdict
from lut2hw.words import counted

if TYPE_CHECKING:
    from lut2hw.workflow.build import Build


def build_report(result: "Build", folder: str) -> list[RenderableType]:
    """What was chosen, how full the FPGA is, how fast it goes, and whether timing was met."""
    form = f"folded {result.fold:,} times" if result.fold else "unrolled"
    design = facts(
        [
            ("Board", f"{result.board} at {result.clock_mhz:g} MHz"),
            ("Core", form + ", learns on the chip" * result.learns),
            ("Cycles", f"{result.cycles_per_row:,} a row, latency {result.latency:,}"),
            ("Link", f"{result.baud:,} baud, {counted(result.row_bytes, 'byte')} a row"),
        ]
    )
    usage = [
        (name, use.used, use.available, f"{use.used / max(use.available, 1):.0%}")
        for name, use in result.utilisation.items()
    ]
    rates = [
        (name, f"{rate.latency_us:,.2f}", f"{rate.rows_per_second:,.0f}")
        for name, rate in (("core", result.core), ("over the link", result.link))
    ]
    return [
        design,
        figures(("Cells", "Used" if result.tool else "Estimated", "Available", "Share"), usage),
        figures(("Speed", "Latency (us)", "Rows a second"), rates),
        verdict(_ending(result, folder), result.passed),
    ]


def _ending(result: "Build", folder: str) -> str:
    if result.fmax_mhz is None:
        return (
            f"Wrote a Vivado project, which was not run, so timing is not known. In {folder}, run\n"
            "  vivado -mode batch -source board/vivado.tcl"
        )
    timing = f"Fmax is {result.fmax_mhz:.2f} MHz, and the clock {result.clock_mhz:g} MHz"
    if result.passed:
        return f"Timing met: {timing}. Wrote {folder}/{result.bitstream}"
    cure = "a smaller --fold" if result.fold else "more --stages"
    return (
        f"FAILED: timing is missed, so there is no bitstream. {timing}.\n"
        f"Try {cure} or another --seed; {folder}/reports/nextpnr.log has the critical path."
    )
