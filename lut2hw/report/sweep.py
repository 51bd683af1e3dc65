"""What a sweep found: its tables, and the geometry of its chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.table import Table

from lut2hw.report.terminal import facts, figures
from lut2hw.words import counted

if TYPE_CHECKING:
    from lut2hw.workflow.sweep import SweepReport
    from lut2hw.workflow.sweep.trial import Trial

_ACCURACY_TICKS = 8


@dataclass(frozen=True)
class Chart:
    """Places run from 0 to 1: rightwards with the logarithm of the LUTs, upwards with accuracy."""

    points: list[tuple[float, float, "Trial", bool]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def sweep_report(report: "SweepReport") -> list[Table]:
    """The front, the trials that failed, and where it all is."""
    failed = [trial for trial in report.trials if trial.error]
    tally = f"{len(report.trials):,}; {report.resumed:,} resumed, {len(failed):,} failed"
    counter = "counted by Yosys" if report.synthesized else "as the compiler estimates them"
    summary = [
        ("Trials", tally),
        ("LUTs", f"for {report.target}, {counter}"),
        ("Validation", counted(report.validation_rows, "row")),
        ("Test data", report.test_data),
        ("Report", report.page),
    ]
    failures = figures(("Failed", "Reason"), [(settings(t), t.error) for t in failed], words=2)
    tables = [trial_table(report.front)] * bool(report.front) + [failures] * bool(failed)
    return [*tables, facts(summary)]


def trial_table(trials: Sequence["Trial"]) -> Table:
    """A line for each finished trial."""
    rows = [
        (settings(t), t.luts, _share(t.accuracy), _share(t.test_accuracy), t.model) for t in trials
    ]
    table = figures(("Trial", "LUTs", "Validation", "Test", "Model"), rows)
    table.columns[-1].justify = "left"
    return table


def settings(trial: "Trial") -> str:
    """A trial's learner and options in one line."""
    options = (f"{key}={value}" for key, value in trial.options.items() if key != "kind")
    return " ".join([trial.options["kind"], *options])


def chart(report: "SweepReport") -> Chart:
    """Each finished trial, by rising size, and whether it is on the front."""
    finished = sorted((t for t in report.trials if not t.error), key=lambda t: t.luts or 0)
    decades = [math.log10(trial.luts or 1) for trial in finished]
    left, right = math.floor(decades[0]), math.floor(decades[-1]) + 1
    percents = [100 * (trial.accuracy or 0) for trial in finished]
    span = max(percents) - min(percents)
    step = next(s for s in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20) if s * _ACCURACY_TICKS > span)
    top = max(1, math.ceil(max(percents) / step - 1e-9))
    bottom = min(top - 1, math.floor(min(percents) / step))

    def across(decade: float) -> float:
        return (decade - left) / (right - left)

    def up(steps: float) -> float:
        return (steps - bottom) / (top - bottom)

    sizes = [lead * 10**power for power in range(left, right) for lead in (1, 2, 5)] + [10**right]
    return Chart(
        points=[
            (across(decade), up(percent / step), trial, trial in report.front)
            for decade, percent, trial in zip(decades, percents, finished, strict=True)
        ],
        x_ticks=[(across(math.log10(size)), f"{size:,}") for size in sizes],
        y_ticks=[(up(steps), f"{steps * step:g}%") for steps in range(bottom, top + 1)],
    )


def _share(accuracy: float | None) -> str | None:
    return None if accuracy is None else f"{accuracy:.4f}"
