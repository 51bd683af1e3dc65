"""Runs the trials that a folder does not hold yet, and reports those that no other beats."""

import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from lut2hw import progress
from lut2hw.errors import InputError
from lut2hw.files import PathLike, write_atomically
from lut2hw.model import Model
from lut2hw.report.as_json import to_json
from lut2hw.report.html import page, sweep_html
from lut2hw.workflow.evaluate import Evaluation, evaluate
from lut2hw.workflow.outputs import check_folder
from lut2hw.workflow.rows import rows_to_test, rows_to_train
from lut2hw.workflow.sweep.config import read_sweep
from lut2hw.workflow.sweep.search import Options, count_combinations, search
from lut2hw.workflow.sweep.trial import Task, Trial
from lut2hw.workflow.sweep.workers import run_locally, run_on_cluster
from lut2hw.workflow.versions import tool_versions


@dataclass(frozen=True)
class SweepReport:
    """`front` holds, by rising size, the `trials` that no other beats in both LUTs and accuracy.

    Only those have a `test_accuracy`. `resumed` counts the trials that an earlier run had finished.
    `synthesized` is false if the LUTs are the compiler's estimate. `evaluation` is that of the
    most accurate model on the test rows, and `tools` gives the version of each that took part.
    """

    front: list[Trial]
    trials: list[Trial]
    resumed: int
    target: str
    synthesized: bool
    validation_rows: int
    test_data: str | None
    evaluation: Evaluation | None
    tools: dict[str, str]
    folder: str
    page: str

    def _repr_html_(self) -> str:
        file = Path(str(self.front[-1].model)) if self.front else None
        return sweep_html(self, Model.load(file) if file and file.is_file() else None)


def sweep(
    config: PathLike,
    *,
    output: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> SweepReport:
    """Run the trials of a YAML file, keep their models, and save the front as JSON and HTML.

    `output`, `workers` and the address of a Dask `scheduler` replace those in the file.
    """
    settings = read_sweep(config)
    keys, places = settings.keys, settings.places
    if workers is not None and (workers < 1 or scheduler is not None):
        raise InputError("give either 1 or more local workers, or a scheduler")
    outcomes_of = partial(run_locally, workers=workers or keys.workers)
    if not workers and (address := scheduler or keys.scheduler):
        outcomes_of = partial(run_on_cluster, address=address)
    folder = places.output if output is None else Path(output)
    check_folder(folder, folder)
    rows, test = rows_to_train(places, keys.data)
    rows.required_labels()
    task = Task(*rows.hold_out(keys.validation, keys.seed), keys.positive, keys.target, keys.synth)

    trials, resumed = dict[str, Trial](), set[str]()
    total = min(count_combinations(settings.grids), keys.trials or sys.maxsize)
    with progress.task("Running trials", total) as advance:

        def run(wanted: list[Options]) -> list[Trial]:
            names, left = list(map(task.name_of, wanted)), []
            for name, options in zip(names, wanted, strict=True):
                if name not in trials:
                    trials[name] = _kept(folder, name) or Trial(name, options)
                    if trials[name].model:
                        resumed.add(name)
                    else:
                        left.append(trials[name])
            advance(len(wanted) - len(left))
            if left:
                with closing(outcomes_of(task, left)) as outcomes:
                    for trial, model in outcomes:
                        trials[trial.name] = trial if trial.error else _keep(folder, trial, model)
                        advance(1)
            return [trials[name] for name in names]

        search(settings.grids, keys.trials, keys.seed, run)

    front, evaluation = [], None
    for trial in _unbeaten(trials.values()):
        model_of_trial = Model.load(str(trial.model))
        test = test or rows_to_test(places, keys.data, model_of_trial)
        if test[0].labels is not None:
            evaluation = evaluate(model_of_trial, test[0])
            trial = replace(trial, test_accuracy=evaluation.accuracy)
        front.append(trial)
    report = SweepReport(
        front=front,
        trials=list((trials | {trial.name: trial for trial in front}).values()),
        resumed=len(resumed),
        target=keys.target,
        synthesized=keys.synth,
        validation_rows=len(task.validation),
        test_data=test[1] if test else None,
        evaluation=evaluation,
        tools=tool_versions(
            used_yosys=keys.synth or any(t.options["kind"] == "auto" for t in trials.values())
        ),
        folder=str(folder),
        page=str(folder / "sweep.html"),
    )
    write_atomically(folder / "sweep.json", to_json(report) + "\n")
    write_atomically(report.page, page(Path(config).stem, report._repr_html_()))
    return report


def _files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / "trials" / f"{name}.json", folder / "models" / f"{name}.lut2hw"


def _keep(folder: Path, trial: Trial, model: bytes) -> Trial:
    record, model_file = _files(folder, trial.name)
    # The record comes last, since it says that the trial is finished.
    write_atomically(model_file, model)
    write_atomically(record, to_json(trial) + "\n")
    return replace(trial, model=str(model_file))


def _kept(folder: Path, name: str) -> Trial | None:
    """The finished trial of this name; one whose files are missing or damaged is run again."""
    record, model_file = _files(folder, name)
    try:
        trial = TypeAdapter(Trial).validate_json(record.read_bytes())
        Model.load(model_file)
    except (OSError, ValidationError, InputError):
        return None
    return replace(trial, model=str(model_file))


def _unbeaten(trials: Iterable[Trial]) -> list[Trial]:
    front, best = [], -1.0
    for trial in sorted(trials, key=lambda trial: (trial.luts or 0, -(trial.accuracy or 0))):
        if trial.accuracy is not None and trial.accuracy > best:
            front.append(trial)
            best = trial.accuracy
    return front
