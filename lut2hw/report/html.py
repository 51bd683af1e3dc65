"""Reports as HTML: a page that needs no other file, or a fragment of it for a notebook.

The tables are those of the terminal reports, so that the two always say the same.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
from rich.table import Table

from lut2hw.model import Model
from lut2hw.report.board import build_report
from lut2hw.report.drawing import draw
from lut2hw.report.hardware import synthesis_report
from lut2hw.report.models import evaluation_report, model_report
from lut2hw.report.run import findings, step_seconds
from lut2hw.report.sweep import chart, settings, sweep_report, trial_table
from lut2hw.report.terminal import printable
from lut2hw.words import counted

if TYPE_CHECKING:
    from lut2hw.flow.synth import Synthesis
    from lut2hw.workflow.describe import ModelInfo
    from lut2hw.workflow.evaluate import Evaluation
    from lut2hw.workflow.run import RunReport
    from lut2hw.workflow.sweep import SweepReport

_MOST_PIXELS = 128 * 128
_MOST_LISTED = 20
_MOST_CHANNELS = 4


def run_html(report: "RunReport", model: Model | None = None) -> str:
    """All that a run found; with its `model`, what that reads and, if it is small, a drawing."""
    return _render("run", report=report, **_pictures(model))


def sweep_html(report: "SweepReport", best: Model | None = None) -> str:
    """The front as a chart and a table, a closer look at its `best` model, and the other trials."""
    tables = {"settings": settings, "sweep_report": sweep_report, "trial_table": trial_table}
    drawn = chart(report) if report.front else None
    return _render("sweep", report=report, chart=drawn, **tables, **_pictures(best))


def model_html(info: "ModelInfo", model: Model | None = None) -> str:
    """What `lut2hw info` shows, and with the `model` its pictures."""
    return _render("model", info=info, **_pictures(model))


def evaluation_html(evaluation: "Evaluation") -> str:
    """The accuracy and the confusion matrix."""
    return _render("evaluation", evaluation=evaluation)


def synthesis_html(synthesis: "Synthesis") -> str:
    """Where the area goes."""
    return _render("synthesis", area=synthesis)


def page(title: str, fragment: str) -> str:
    """The whole document around what one of the other functions made."""
    return _render("page", title=title, fragment=fragment)


def _pictures(model: Model | None) -> dict[str, Any]:
    if model is None:
        return {"inputs": None, "drawing": None}
    return {"inputs": _inputs(model), "drawing": draw(model)}


def _inputs(model: Model) -> dict[str, Any]:
    """How many pins of live tables, or outputs, read each feature."""
    encoder, logic = model.encoder, model.logic.pruned()
    signals = np.concatenate([logic.fanin, logic.outputs])
    read = encoder.feature[signals[signals < logic.n_inputs]]
    pins = np.bincount(read, minlength=len(encoder.features))
    ranked = np.argsort(-pins, kind="stable")[: min(_MOST_LISTED, np.count_nonzero(pins))]
    return {
        "used": np.count_nonzero(pins),
        "features": len(pins),
        "image": _image(pins, encoder.image_shape),
        "ranked": [(encoder.names[index], int(pins[index])) for index in ranked],
    }


def _image(pins: np.ndarray, shape: tuple[int, ...] | None) -> list[list[int]] | None:
    image = pins.reshape(shape or -1).squeeze()
    if image.ndim == 3 and min(image.shape[0], image.shape[2]) <= _MOST_CHANNELS:
        image = image.sum(axis=2 if image.shape[2] <= _MOST_CHANNELS else 0)
    return image.tolist() if image.ndim == 2 and image.size <= _MOST_PIXELS else None


def _area_unit(area: "Synthesis | None") -> tuple[str, str]:
    """What the area is counted in, and the field that holds it."""
    return ("LUTs", "luts") if area and area.luts is not None else ("AND gates", "gates")


def _commonest_mistakes(evaluation: "Evaluation") -> list[tuple[Any, Any, int]]:
    classes, counts = evaluation.classes or (), np.array(evaluation.confusion)
    np.fill_diagonal(counts, 0)
    worst = np.argsort(-counts, axis=None, kind="stable")[:_MOST_LISTED]
    pairs = zip(*np.unravel_index(worst, counts.shape), strict=True)
    return [(classes[t], classes[p], int(counts[t, p])) for t, p in pairs if counts[t, p]]


def _rows_of(table: Table) -> list[list[str]]:
    return [list(map(str, row)) for row in zip(*(c.cells for c in table.columns), strict=True)]


def _as_text(value: Any) -> Any:
    """Escaping leaves control characters and lone surrogates, which no page can hold."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return "\n".join(map(printable, value.split("\n")))
    return value


def _render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.html.jinja").render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lut2hw.report"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["commas"] = "{:,}".format
    environment.globals.update(
        area_unit=_area_unit,
        build_report=build_report,
        commonest_mistakes=_commonest_mistakes,
        counted=counted,
        evaluation_report=evaluation_report,
        findings=findings,
        model_report=model_report,
        rows_of=_rows_of,
        step_seconds=step_seconds,
        synthesis_report=synthesis_report,
        zip=zip,
    )
    return environment
