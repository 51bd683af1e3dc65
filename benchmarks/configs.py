"""For benchmarks that run the configs in examples/ whole, with several seeds."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml

import lut2hw
from benchmarks.area import yardstick
from lut2hw import Model, Project, progress
from lut2hw.flow.design import Design
from lut2hw.flow.project import MODEL_FILE
from lut2hw.workflow.config import Config, read_config
from lut2hw.workflow.evaluate import Evaluation
from lut2hw.workflow.rows import rows_to_test, rows_to_train

EXAMPLES = Path(__file__).parent.parent / "examples"


class Run(NamedTuple):
    """A circuit that was simulated on the test rows and proved. A kept model has no `seconds`."""

    model: Model
    evaluation: Evaluation
    project: Project
    seconds: float | None

    def count(self) -> dict:
        """What the script that COUNT_LUTS names says of the Verilog."""
        return yardstick(Design.of(self.project))


def parser_for(purpose: str | None, names: Sequence[str]) -> argparse.ArgumentParser:
    """The arguments that `run_seeds` takes, and a choice among `names`."""
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("names", nargs="*", default=names, help=f"of {', '.join(names)}")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep data and projects here; a model that is there already is compiled, checked "
        "and counted anew, but not trained again",
    )
    return parser


@contextmanager
def work_folder(arguments: argparse.Namespace) -> Iterator[Path]:
    """The folder to keep, or a scratch one."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        yield folder


def run_seeds(source: Path, seeds: int, folder: Path) -> list[Run]:
    """A config with each seed. Its data must lie in `folder`."""
    # The LUTs are counted by the outside script.
    config, runs = yaml.safe_load(source.read_text()) | {"synth": False}, []
    for seed in range(seeds):
        config["train"]["seed"] = seed
        path, text = folder / f"{source.stem}-{seed}.yaml", yaml.safe_dump(config)
        kept = folder / "out" / path.stem / MODEL_FILE
        if not path.exists() or path.read_text() != text:
            kept.unlink(missing_ok=True)
            path.write_text(text)
        passed, run = _with_kept_model(read_config(path)) if kept.exists() else _whole(path)
        if not passed:
            sys.exit(f"{path}: the circuit failed its simulation or its proof")
        print(f"{path}: {run.evaluation.accuracy:.4f}, verified and proved", file=sys.stderr)
        runs.append(run)
    return runs


def spread(values: Sequence[float], form: str) -> str:
    """The mean and the range."""
    return f"{sum(values) / len(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def most_seconds(runs: Sequence[Run]) -> str | None:
    """The CPU seconds of the slowest training."""
    timed = [run.seconds for run in runs if run.seconds is not None]
    return f"{max(timed):.1f}" if timed else None


def _whole(path: Path) -> tuple[bool, Run]:
    seconds: dict[str, float] = {}

    @contextmanager
    def stopwatch(description: str, total: int | None) -> Iterator[progress.Advance]:
        start = sum(os.times()[:4])  # With the tools that it starts.
        yield lambda steps: None
        seconds[description] = sum(os.times()[:4]) - start

    with progress.listening(stopwatch):
        report = lut2hw.run(path)
    project = Project.open(report.folder)
    run = Run(project.model, report.evaluation, project, seconds["Step: train"])
    return report.verification.passed and report.proof.verdict == "proved", run


def _with_kept_model(settings: Config) -> tuple[bool, Run]:
    model, sections = Model.load(settings.output / MODEL_FILE), settings.sections
    _, held_out = rows_to_train(settings, sections.data)
    test, _ = held_out or rows_to_test(settings, sections.data, model)
    project = lut2hw.compile_project(model, settings.output, **sections.compile.options())
    verification = lut2hw.verify(project, test.features, **sections.verify.options())
    proof = lut2hw.prove(project, **sections.prove.options())
    run = Run(model, lut2hw.evaluate(model, test), project, None)
    return verification.passed and proof.verdict == "proved", run
