import csv
import json
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lut2hw.flow.proof import Proof
from lut2hw.workflow.config import read_config
from lut2hw.workflow.preflight import check_run
from lut2hw.workflow.run import run
from tests.formats.networks import Wisard
from tests.manual import ROOT, examples
from tests.report.pages import Page

TRAINING = "data: pets.csv\ntrain:\n  kind: wisard\n"


def test_the_example_in_the_manual_runs_every_step(lut2hw):
    Path("sub").mkdir()
    Path("sub/run.yaml").write_text(examples("config", "yaml")[-1])
    shown = lut2hw("run sub/run.yaml").stdout
    report = json.loads(Path("sub/build/reports/run.json").read_text())
    assert (report["passed"], report["proof"]["verdict"]) == (True, "proved")
    assert report["verification"]["kinds"]["data"] == report["evaluation"]["rows"] == 360
    assert report["model"]["origin"]["rows"] == 1438 - 360
    assert f"{report['evaluation']['accuracy']:.4f}" in shown
    assert re.search(rf"total +{report['synthesis']['luts']} ", shown)
    assert Path("sub/high_digit.c").is_file()
    page = Page(Path(report["page"]).read_text(encoding="utf-8"))
    assert {"simulated and proved", f"{report['synthesis']['luts']}", "What it reads"} <= page.texts
    assert any(f"Yosys {report['tools']['Yosys']}" in text for text in page.texts)
    assert report["synthesis"]["tool"] == f"Yosys {report['tools']['Yosys']}"


def test_the_other_examples_are_valid(tmp_path):
    for path in (ROOT / "examples").glob("*.yaml"):
        config = read_config(path)
        check_run(config, tmp_path / "out")
        assert config.model


def test_a_notebook_shows_a_run_and_its_steps(lut2hw, adder):
    Path("a.yaml").write_text("import: adder.bench\ncompile: {target: ice40, stages: 1}\n")
    report, printed = run("a.yaml"), []
    estimate = f"~{report.design['estimate']['fmax_mhz']} MHz"
    assert {"The circuit", estimate} <= Page(report._repr_html_()).texts
    assert {"total", "LUTs"} <= Page(report.synthesis._repr_html_()).texts
    for check in (report.verification, report.proof):
        check._repr_pretty_(SimpleNamespace(text=printed.append), False)
    assert [text.split(":")[0] for text in printed] == ["Passed", "proved"]
    Path("other.bench").write_text("INPUT(a)\nOUTPUT(b)\nb = NOT(a)\n")
    lut2hw(f"compile other.bench -o {report.folder}")
    assert "The circuit" not in Page(report._repr_html_()).texts


def test_a_file_without_splits_is_tested_on_rows_held_out(lut2hw, pets):
    Path("a.yaml").write_text(
        "data: {source: pets.csv, drop: id}\ntrain: wisard\nverify: no\nprove: false\nsynth: off\n"
    )
    report = json.loads(lut2hw("run a.yaml --json").stdout)
    assert (report["model"]["origin"]["rows"], report["evaluation"]["rows"]) == (96, 24)
    assert (report["folder"], report["verification"], report["proof"]) == ("out/a", None, None)
    assert "not checked" in Page(Path(report["page"]).read_text(encoding="utf-8")).texts


def test_any_name_stays_harmless_text_from_the_data_to_every_output(lut2hw):
    names = ["module", "*/ wire x; /*", 'a"b\\', "two\nlines", "größe 猫", "<script>", "; shell x"]
    bits = np.random.default_rng(0).integers(2, size=(200, len(names)))
    with Path("d.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[*names, "label"], *([*r, names[sum(r[:6])]] for r in bits)])
    Path("a.yaml").write_text(
        "data: d.csv\ntrain: {kind: wisard, arity: 4}\nverify: {sim: icarus, random_rows: 20}\n"
        "synth: {family: generic}\nexport: [m.c, m.blif, m.aag]\n"
    )
    report = json.loads(lut2hw("run a.yaml --json").stdout)
    assert report["passed"] and report["model"]["used_features"] == len(names)
    assert {"<script>", names[1]} <= Page(Path(report["page"]).read_text(encoding="utf-8")).texts
    subprocess.run(["cc", "-std=c99", "-Werror", "-fsyntax-only", "m.c"], check=True)
    lut2hw("equiv m.blif m.aag --match position")


def test_a_wisard_that_bleaches_row_by_row_is_folded_and_simulated(lut2hw):
    Path("m.json").write_text(Wisard().json())
    Path("a.yaml").write_text(
        "import: m.json\ncompile: {fold: 2}\nverify: {sim: icarus, random_rows: 50}\nsynth: no\n"
    )
    result = lut2hw("run a.yaml --json")
    report = json.loads(result.stdout)
    assert (report["model"]["bleach"], report["verification"]["passed"]) == ("row by row", True)
    assert "cycles a row" in Path(report["page"]).read_text(encoding="utf-8")
    assert report["proof"] is None and "no proof covers a folded design" in result.stderr


@pytest.mark.parametrize(("word", "is_on"), [("", True), ("Yes", True), ("none", False)])
def test_a_step_is_switched_by_a_word(tmp_path, word, is_on):
    (tmp_path / "a.yaml").write_text(f"{TRAINING}finetune: {word}\n")
    assert (read_config(tmp_path / "a.yaml").finetune is not None) == is_on


def test_an_import_counts_changes_and_an_open_proof_fails(lut2hw, pets_model, monkeypatch):
    Path("a.yaml").write_text(
        "data: pets.csv\nimport: {file: pets.lut2hw, inputs: u8.2}\nverify: false\nsynth: false\n"
    )
    monkeypatch.setattr("lut2hw.workflow.run.prove", lambda _: Proof("undecided", "no time", 0))
    report = json.loads(lut2hw("run a.yaml -o build --json", 1).stdout)
    assert (report["passed"], report["changed"], report["evaluation"]["rows"]) == (False, 0, 120)
    assert "a check did not pass" in Page(Path(report["page"]).read_text(encoding="utf-8")).texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: expected `key: value` pairs"),
        ("data: pets.csv\n", "one of `train` and `import`"),
        ("train: wisard\n", "training needs rows"),
        ("data: pets.csv\ntrain: wisart\n", "line 2 (train): unknown learner 'wisart'. Did you"),
        ("data: pet.csv\ntrain: wisard\n", "line 1 (data): there is no pet.csv"),
        (TRAINING + "  arty: 4\n", "line 4 (train.arty): unknown key 'arty'. Did you mean 'arity'"),
        (TRAINING + "  arity: 0\n", "line 4 (train.arity): this should be greater"),
        (TRAINING + "  kind: aig\n", "line 4: the key 'kind' is already on line 3"),
        (TRAINING + "verfy: false\n", "Did you mean 'verify'"),
        (TRAINING + "verify: {simm: icarus}\n", "Did you mean 'sim'"),
        (TRAINING + "compile: {target: xylinx}\n", "Did you mean 'xilinx'"),
        (TRAINING + "compile: {stages: 2, fmax: 100}\n", "line 4 (compile): `stages` and `fmax`"),
        (TRAINING + "compile: {interface: stream, bus_width: 7}\n", "carries whole bytes"),
        (TRAINING + "compile: {target: ice40}\nsynth: {family: ecp5}\n", "line 5 (synth.family)"),
        (TRAINING + "compile: {fold: 2, stages: 2}\n", "line 4 (compile): a folded design"),
        (TRAINING + "build: icebraker\n", "Did you mean 'icebreaker'"),
        (TRAINING + "build: icebreaker\ncompile: {name: a}\n", "keep one of the two"),
        (TRAINING + "export: [model.txt]\n", "line 4 (export[0]): the suffix chooses the format"),
        (TRAINING + "output: pets.csv\n", "pets.csv is a file"),
        ("import: {file: pets.csv, output: index}\n", "Did you mean 'outputs'"),
    ],
)
def test_a_wrong_config_is_refused_before_any_work(lut2hw, pets, monkeypatch, content, message):
    monkeypatch.delattr("lut2hw.workflow.run.train")
    Path("a.yaml").write_text(content)
    assert message in lut2hw("run a.yaml", 2).stderr
    assert not Path("out").exists()
