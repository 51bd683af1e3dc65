"""Terminal reports on a compiled project."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from lut2hw.report.terminal import figures
from lut2hw.words import counted

if TYPE_CHECKING:
    from lut2hw.flow.synth import Synthesis

_AREA_COLUMNS = {
    "LUTs": "luts",
    "Gates": "gates",
    "Flip-flops": "flip_flops",
    "Carry": "carry",
    "RAM": "ram",
    "Depth": "depth",
}


def design_summary(manifest: Mapping[str, Any]) -> str:
    """A design in one line, from the entries of its manifest."""
    stream = manifest["stream"]
    beats = f" as a stream of {counted(stream['beats'], 'beat')}" if stream else ""
    folded = (
        f", {counted(manifest['cycles_per_row'], 'cycle')} a row" if manifest.get("fold") else ""
    )
    return (
        f"module {manifest['top']} for {manifest['target']}, "
        f"{counted(manifest['input_bits'], 'bit')} in{beats}, {manifest['output_bits']:,} out, "
        f"{_timing((stream or manifest)['latency'])}{folded}"
    )


def synthesis_report(result: "Synthesis") -> list[RenderableType]:
    """Where the area goes."""
    parts = {name: area for name, area in result.parts.items() if any(vars(area).values())}
    rows = [
        (name, *(getattr(area, field) for field in _AREA_COLUMNS.values()))
        for name, area in {**parts, "total": result}.items()
    ]
    footnote = f"{result.tool} for {result.family}; {_timing(result.latency)}"
    if result.route_through:
        footnote += f"; {result.route_through:,} of the LUTs serve only as wires"
    return [figures(("Part", *_AREA_COLUMNS), rows), footnote]


def _timing(latency: int) -> str:
    return f"latency {counted(latency, 'cycle')}" if latency else "combinational"
