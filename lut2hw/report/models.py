"""Terminal reports on a model: what it is, and how well it predicts."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from lut2hw.report.terminal import facts, figures, listed
from lut2hw.words import counted

if TYPE_CHECKING:
    from lut2hw.workflow.describe import ModelInfo
    from lut2hw.workflow.evaluate import Evaluation

_MOST_ROWS = 40


def model_summary(info: "ModelInfo") -> str:
    """A model in one line."""
    return f"{counted(info.features, 'feature')}, {counted(info.tables, 'table')}, {_ending(info)}"


def model_report(info: "ModelInfo") -> list[RenderableType]:
    """All that `lut2hw info` shows."""
    formats = listed([f"{count:,} x {name}" for name, count in info.formats.items()])
    inactive = f"{info.live_tables:,} live, {info.inactive_share:.1%} inactive"
    dropped = info.origin.get("inactive_share")
    if isinstance(dropped, float) and dropped and not info.inactive_share:
        inactive = f"all live, since the {dropped:.1%} that were inactive are left out"
    summary = [
        ("Features", f"{formats or 'none'}; {info.used_features:,} used"),
        ("Image", info.image_shape and " x ".join(map(str, info.image_shape))),
        ("Columns", "matched by name" if info.named else "matched by position"),
        ("Input", f"{counted(info.input_bits, 'bit')}, encoded as {info.encoded_bits:,}"),
        ("Tables", f"{info.tables:,}; {inactive}"),
        ("Size", f"{counted(info.table_bits, 'table bit')}; {info.live_table_bits:,} live"),
        ("Bleaching", info.bleach),
        ("Votes", info.votes),
        ("Classes", info.classes and f"{len(info.classes):,}: {listed(info.classes)}"),
        ("Positive", info.positive and listed(info.positive)),
        ("Output", counted(info.output_bits, "bit")),
        ("Hash", info.hash),
    ]
    parts: list[RenderableType] = [facts(summary)]
    if info.inputs and info.named:
        rows = [
            (each.name, each.format, "yes" if each.used else "no", listed(each.categories or ()))
            for each in info.inputs
        ]
        headings = ("Feature", "Format", "Used", "Categories" * any(row[-1] for row in rows))
        parts.append(figures(headings, rows, words=len(headings)))
    if info.layers:
        parts.append(figures(("Layer", "Tables", "Live", "Arity"), _layer_rows(info)))
    if info.origin:
        parts.append(facts(_origin_rows(info.origin)))
    return parts


def choice_summary(origin: Mapping[str, Any]) -> str:
    """What `train auto` chose, and on what grounds, from its model's origin."""
    lines = [
        f"{counted(origin['luts'], 'LUT')} by Yosys, with `compile --target {origin['target']}`"
    ]
    if "chosen" in origin:
        share, rows = origin["validation_accuracy"], counted(origin["validation_rows"], "row")
        grounds = f"Accuracy {share:.4f} on the {rows} that it was chosen on"
        if "teacher" in origin:
            grounds = (
                f"The rows are few, so it imitates a teacher: {origin['teacher']}, cross-validated "
                f"at {origin['teacher_accuracy']:.4f}\n"
                f"The two agree on {share:.4f} of {rows} made up near the data"
            )
        lines += [
            f"Best learner: {origin['chosen']} {_brief(origin['settings'])}".rstrip(),
            grounds,
        ]
    return "\n".join(lines)


def evaluation_summary(result: "Evaluation") -> str:
    """The accuracy in one line."""
    text = f"{result.accuracy:.4f} ({result.correct:,} of {counted(result.rows, 'row')})"
    if result.unknown:
        text += f"; the model has no class for the label of {counted(result.unknown, 'row')}"
    return text


def evaluation_report(result: "Evaluation") -> list[RenderableType]:
    """The accuracy, and each class's part in it."""
    parts: list[RenderableType] = [facts([("Accuracy", evaluation_summary(result))])]
    if result.classes and result.confusion and len(result.classes) <= _MOST_ROWS:
        rows = []
        for index, (label, counts) in enumerate(zip(result.classes, result.confusion, strict=True)):
            right, answered = counts[index], sum(other[index] for other in result.confusion)
            rows.append(
                (str(label), sum(counts), _share(right, sum(counts)), _share(right, answered))
            )
        parts.append(figures(("Class", "Rows", "Recall", "Precision"), rows))
    return parts


def _ending(info: "ModelInfo") -> str:
    if info.classes is None:
        return counted(info.output_bits, "output bit")
    return counted(len(info.classes), "class", "classes")


def _layer_rows(info: "ModelInfo") -> Iterator[tuple[Any, ...]]:
    for layer in info.layers[:_MOST_ROWS]:
        arity = "-".join(map(str, sorted({layer.min_arity, layer.max_arity})))
        yield layer.name, layer.tables, layer.live, arity
    if rest := info.layers[_MOST_ROWS:]:
        tables, live = sum(layer.tables for layer in rest), sum(layer.live for layer in rest)
        yield f"{len(rest):,} more", tables, live, None


def _origin_rows(origin: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Where a model came from. A file may hold any keys, so most are shown as they are."""
    for key, value in origin.items():
        if key == "columns" and isinstance(value, Mapping):
            key, value = "label column", value.get("name")
        elif key == "validation_accuracy" and "teacher" in origin:
            key = "agreement with the teacher"
        if value is not None:
            yield key.replace("_", " "), _brief(value)


def _share(part: int, whole: int) -> str | None:
    return f"{part / whole:.3f}" if whole else None


def _brief(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key}={_brief(v)}" for key, v in value.items() if v not in (None, []))
    if isinstance(value, list | tuple):
        more = ",..." if len(value) > 8 else ""
        return ",".join(map(_brief, value[:8])) + more
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else reprlib.repr(value)
