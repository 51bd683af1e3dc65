"""The whole flow from one file: train or import, evaluate, compile, verify, prove and count."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lut2hw import progress
from lut2hw.data import Dataset
from lut2hw.external import simulators
from lut2hw.files import PathLike
from lut2hw.flow.project import MODEL_FILE, Project
from lut2hw.flow.proof import Proof, prove
from lut2hw.flow.reports import save_report
from lut2hw.flow.synth import Synthesis, synthesize
from lut2hw.flow.verify import Verification, verify
from lut2hw.formats import export_model
from lut2hw.model import Model
from lut2hw.report.html import page, run_html
from lut2hw.workflow.build import Build, build
from lut2hw.workflow.compile import compile_project
from lut2hw.workflow.config import Config, DataSection, read_config
from lut2hw.workflow.describe import ModelInfo, describe
from lut2hw.workflow.evaluate import Evaluation, evaluate
from lut2hw.workflow.finetune import finetune
from lut2hw.workflow.importing import Imported, import_model
from lut2hw.workflow.preflight import check_run
from lut2hw.workflow.rows import load_rows, rows_to_test, rows_to_train
from lut2hw.workflow.train import train
from lut2hw.workflow.versions import tool_versions

_REPORT_NAME, _PAGE_NAME = "run", "run.html"
_DESIGN_KEYS = {
    *("top", "target", "interface", "input_bits", "output_bits", "stream"),
    *("latency", "cycles_per_row", "fold", "estimate"),
}


@dataclass(frozen=True)
class RunReport:
    """What a run made and found. A step that was switched off, or had no data, gives None.

    `passed` says that every check which ran has passed. `test_data` says which rows the accuracy
    is of, and `changed` how many of their predictions the lossy steps of an import altered.
    `design` holds the headline entries of the project's manifest, `page` is the path of the report
    in HTML, and `tools` gives the version of each that took part.
    """

    passed: bool
    folder: str
    page: str
    model: ModelInfo
    test_data: str | None
    changed: int | None
    evaluation: Evaluation | None
    design: dict[str, Any]
    build: Build | None
    verification: Verification | None
    proof: Proof | None
    synthesis: Synthesis | None
    exports: tuple[str, ...]
    tools: dict[str, str]
    seconds: dict[str, float]

    def _repr_html_(self) -> str:
        # The folder may have been compiled again, or removed, since this run.
        file = Path(self.folder, MODEL_FILE)
        model = Model.load(file) if file.is_file() else None
        return run_html(self, model if model and model.hash == self.model.hash else None)


def run(config: PathLike, *, output: PathLike | None = None) -> RunReport:
    """Do what a YAML file says, and save the report in the project's `reports/`, as JSON and HTML.

    `output` names the project's folder, in place of the one in the file.
    """
    settings, seconds = read_config(config), dict[str, float]()
    sections, folder = settings.sections, settings.output if output is None else Path(output)
    check_run(settings, folder)
    if sections.verify and sections.verify.sim:
        simulators.require(sections.verify.sim)

    with _step("train" if sections.train else "import", seconds):
        made, test, test_data = _train(settings) if sections.train else _import(settings)
    model, evaluation, verification, proof, synthesis = made.model, None, None, None, None
    if settings.finetune is not None and sections.data:
        with _step("finetune", seconds):
            training, _ = rows_to_train(settings, sections.data, model)
            model = finetune(model, training, **settings.finetune)
    if test is not None and test.labels is not None:
        with _step("evaluate", seconds):
            evaluation = evaluate(model, test)
    with _step("build" if sections.build else "compile", seconds):
        project, built = _make_hardware(settings, model, folder)
    exports = tuple(str(settings.path(name)) for name in sections.export)
    for path in exports:
        export_model(model, path)
    if sections.verify:
        with _step("verify", seconds):
            verification = verify(project, test and test.features, **sections.verify.options())
    if sections.prove and (built.fold if built else sections.compile.fold) is not None:
        warnings.warn("no proof covers a folded design, so that step is left out", stacklevel=2)
    elif sections.prove:
        with _step("prove", seconds):
            proof = prove(project, **sections.prove.options())
    if sections.synth:
        with _step("synth", seconds):
            synthesis = synthesize(project, **sections.synth.options())

    report = RunReport(
        passed=(verification is None or verification.passed)
        and (proof is None or proof.verdict == "proved")
        and (built is None or built.passed),
        folder=str(folder),
        page=str(folder / "reports" / _PAGE_NAME),
        model=describe(model),
        test_data=test_data,
        changed=made.changed,
        evaluation=evaluation,
        design=project.manifest.model_dump(include=_DESIGN_KEYS),
        build=built,
        verification=verification,
        proof=proof,
        synthesis=synthesis,
        exports=exports,
        tools=_tools(
            verification, used_yosys=any(step is not None for step in (built, proof, synthesis))
        ),
        seconds=seconds,
    )
    save_report(project, _REPORT_NAME, report)
    # An imported circuit does not know that its features are an image, but the data may.
    shape = model.encoder.image_shape or (test.features.image_shape if test else None)
    pictured = replace(model, encoder=replace(model.encoder, image_shape=shape))
    project.write_report(_PAGE_NAME, page(project.manifest.top, run_html(report, pictured)))
    return report


def _make_hardware(settings: Config, model: Model, folder: Path) -> tuple[Project, Build | None]:
    section = settings.sections.build
    if section is None:
        return compile_project(model, folder, **settings.sections.compile.options()), None
    built = build(model, folder, board=settings.board(section.board), **section.options("board"))
    return Project.open(folder), built


def _tools(verification: Verification | None, *, used_yosys: bool) -> dict[str, str]:
    if verification is None:
        return tool_versions(used_yosys=used_yosys)
    return tool_versions(
        verification.simulator, used_yosys=used_yosys or bool(verification.netlist)
    )


@contextmanager
def _step(name: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    with progress.task(f"Step: {name}"):
        yield
    seconds[name] = round(time.perf_counter() - start, 2)


def _train(settings: Config) -> tuple[Imported, Dataset, str]:
    data, options = settings.sections.data, dict(settings.model)
    if data is None:
        raise settings.file.error(("train",), "training needs rows; add the key `data`")
    training, held_out = rows_to_train(settings, data)
    model = train(options.pop("kind"), training, **options)
    return Imported(model), *(held_out or rows_to_test(settings, data, model))


def _import(settings: Config) -> tuple[Imported, Dataset | None, str | None]:
    data, options = settings.sections.data, dict(settings.model)
    steps = {name: options.pop(name, None) for name in ("inputs", "bleach", "positive")}
    if source := options.pop("training_data", None):
        reading = data or DataSection(source=source)
        options["training_data"] = load_rows(settings, reading, source, split="train")
    exact = import_model(options.pop("file"), **options).model
    tunes = settings.finetune is not None
    held_out = rows_to_train(settings, data, exact)[1] if data and tunes else None
    test, name = (held_out or rows_to_test(settings, data, exact)) if data else (None, None)
    is_lossy = steps["inputs"] is not None or steps["bleach"] is not None
    return import_model(exact, data=test if is_lossy else None, **steps), test, name
