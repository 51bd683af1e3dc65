"""The tables of a project's datasheet, cut short where they would not fit on a page."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, TypeVar

from lut2hw.flow.manifest import FeatureBits, Manifest
from lut2hw.model import Model, PortFormat
from lut2hw.words import counted

_MOST_LINES = 20
_LONGEST_NAME = 60
_T = TypeVar("_T")

_PORT_MEANINGS = {
    "clk": "Everything happens on its rising edge",
    "rst": "Synchronous, active high; drops the rows in flight. Give one cycle of it at the start",
    "in_valid": "`in_data` holds a row",
    "in_data": "The row",
    "out_valid": "`out_data` holds an answer",
    "out_data": "The answer",
    "out_scores": "The score of each class, beside the answer",
    "s_axis_tvalid": "A beat of a row is offered",
    "s_axis_tready": "It can be taken",
    "s_axis_tdata": "The beat",
    "s_axis_tlast": "On a row's last beat, passed on with the answer; earlier, drops the row",
    "m_axis_tvalid": "An answer is offered",
    "m_axis_tready": "It can be taken",
    "m_axis_tdata": "The answer; unused bits are 0",
    "m_axis_tlast": "`s_axis_tlast` of the row's last beat",
    "s_axis_tuser": "On a row's last beat: 0, or 1 + the index of the class to learn the row as",
    "peek_address": "While no row is inside, a word of the counters' memories to read",
    "peek_data": "That word of each memory, a cycle later",
    "short_row": "High for a cycle after an early `s_axis_tlast` dropped a row",
}


def datasheet_parts(model: Model, manifest: Manifest) -> dict[str, Any]:
    """What the template needs beyond the manifest. A line is the cells of a Markdown table row."""
    names = manifest.classes or manifest.outputs or ()
    scores = manifest.stream.scores if manifest.stream else None
    if manifest.out_scores and manifest.scores and not scores:
        scores = manifest.scores.classes
    return {
        "counted": counted,
        "port_meanings": _PORT_MEANINGS,
        "feature_lines": _lines(_runs(manifest.features), _feature_line, 3),
        "format_lines": _format_lines(manifest.features),
        "answer_lines": _lines([*enumerate(names)], lambda n: f"{n[0]} | {quoted(n[1])}", 2),
        "score_lines": _lines(
            [*enumerate(scores or ())],
            lambda n: f"{n[0]} | {_bit_range(n[1].start, n[1].bits)} | {n[1].offset}",
            3,
        ),
        "positive": _listed(model.positive or ()),
        "image_shape": " x ".join(map(str, model.encoder.image_shape or ())),
    }


def quoted(name: object) -> str:
    """A user's text as a code span that cannot end early, split a table cell or start a tag."""
    text = str(name)
    shown = "".join(map(_escaped, text[:_LONGEST_NAME])) + "..." * (len(text) > _LONGEST_NAME)
    return f"`{shown}`" if shown.strip() else f'`"{shown}"`'


def _escaped(character: str) -> str:
    if character in "`|<":
        return f"\\x{ord(character):02x}"
    return character if character.isprintable() else ascii(character)[1:-1]


def _lines(items: Sequence[_T], line: Callable[[_T], str], columns: int) -> list[str]:
    if len(items) <= _MOST_LINES:
        return list(map(line, items))
    gap = f"... | {len(items) - _MOST_LINES + 1} more in `manifest.json`" + " |" * (columns - 2)
    return [*map(line, items[: _MOST_LINES - 2]), gap, line(items[-1])]


def _listed(names: Sequence[object]) -> str:
    return ", ".join([*map(quoted, names[:_MOST_LINES]), *["..."] * (len(names) > _MOST_LINES)])


def _bit_range(start: int, bits: int) -> str:
    return {0: "none", 1: f"[{start}]"}.get(bits, f"[{start + bits - 1}:{start}]")


def _runs(features: Sequence[FeatureBits]) -> list[list[FeatureBits]]:
    """The features one by one if they are few, and else in runs of one format."""
    if len(features) <= _MOST_LINES:
        return [[feature] for feature in features]
    runs = groupby(features, lambda feature: (feature.format, feature.categories))
    return [list(run) for _, run in runs]


def _feature_line(run: list[FeatureBits]) -> str:
    first, last = run[0], run[-1]
    names = quoted(first.name)
    if len(run) > 1:
        names += f" (lowest) to {quoted(last.name)}: {len(run)} features"
    port = f"`{first.format}`"
    if first.categories is not None:
        port += f", the {counted(len(first.categories), 'category', 'categories')} "
        port += _listed(first.categories)
    return f"{_bit_range(first.start, first.bits * len(run))} | {names} | {port}"


def _format_lines(features: Sequence[FeatureBits]) -> list[str]:
    numeric = dict.fromkeys(feature.format for feature in features if feature.categories is None)
    ports = [PortFormat.parse(text) for text in numeric]
    lines = [f"`{port}` | {_rule(port)}" for port in ports[:_MOST_LINES]]
    if len(ports) > _MOST_LINES:
        lines.append("`uN.F`, `sN.F` | floor(x * 2^F), clamped to what N bits hold")
    if any(feature.categories is not None for feature in features):
        lines.append("categories | x's place in the list, from 0; for any other x, its length")
    return lines


def _rule(port: PortFormat) -> str:
    if port.kind == "f":
        return "the IEEE 754 bits of the nearest single-precision number"
    scaled = f"x * 2^{port.fraction}" if port.fraction else "x"
    signed = ", in two's complement" if port.kind == "s" else ""
    return f"floor({scaled}), clamped to {port.lowest} .. {port.highest}{signed}"
