import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from distributed import LocalCluster

import lut2hw
from lut2hw import InputError, ToolError
from lut2hw.cli import main
from lut2hw.workflow.sweep.config import read_sweep
from lut2hw.workflow.sweep.search import combinations, search
from lut2hw.workflow.sweep.trial import Task, Trial
from lut2hw.workflow.sweep.workers import run_locally, run_on_cluster
from tests.manual import examples
from tests.report.pages import Page

ROOT = Path(__file__).parents[3]
CONFIG = """\
data: digits
synth: false
workers: 1
train:
  - kind: wisard
    arity: [2, 6]
    tuples: [30, 40]
    bits_per_feature: 1
  - kind: wisard
    inputs: "<b>"
"""


@pytest.fixture
def config(tmp_path):
    def write(text=CONFIG):
        (tmp_path / "sweep.yaml").write_text(text)
        return tmp_path / "sweep.yaml"

    return write


@pytest.fixture(scope="module")
def cluster():
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    settings = {"host": "127.0.0.1", "scheduler_kwargs": pages, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **settings) as started:
        yield started.scheduler_address


def test_a_killed_sweep_resumes_and_draws_its_front(config, tmp_path):
    path, folder = config(), tmp_path / "out/sweep"
    with subprocess.Popen(
        [sys.executable, "-m", "lut2hw", "sweep", path], stdout=subprocess.PIPE
    ) as child:
        while not list(folder.glob("trials/*.json")):
            assert child.poll() is None
            time.sleep(0.005)
        child.kill()
        # The pipe ends only once the worker, which shares it, has gone too.
        assert child.stdout.read() == b""
    kept = {file: file.stat().st_mtime_ns for file in folder.glob("trials/*.json")}

    report = lut2hw.sweep(path)
    assert report.resumed == len(kept) < 4
    assert kept == {file: file.stat().st_mtime_ns for file in kept}
    *finished, failed = report.trials
    assert len(finished) == 4 and "'<b>' is not a port format" in failed.error
    for trial in finished:
        rivals = [t for t in finished if t.luts <= trial.luts and t.accuracy >= trial.accuracy]
        assert (trial in report.front) == (rivals == [trial]) == (trial.test_accuracy is not None)
    best = report.front[-1]
    assert lut2hw.evaluate(lut2hw.load_model(best.model), "digits").accuracy == best.test_accuracy
    page = Page(Path(report.page).read_text())
    marks = [circle["class"] for circle in page.all("circle")]
    assert len(marks) == 4 and marks.count("best") == len(report.front)
    assert "wisard inputs=<b>" in page.texts
    assert report.evaluation.accuracy == best.test_accuracy
    assert {"The most accurate model", "What it reads", "Tools"} <= set(page.texts)
    assert json.loads((folder / "sweep.json").read_text())["front"][-1]["luts"] == best.luts


def test_a_cluster_runs_what_is_missing_damaged_or_changed(config, cluster):
    text = CONFIG.replace("[30, 40]", "30")
    first = lut2hw.sweep(config(text), scheduler=cluster)
    assert [trial.error is None for trial in first.trials] == [True, True, False]
    damaged = Path(first.trials[0].model)
    content = damaged.read_bytes()
    damaged.write_bytes(content[:100])
    assert lut2hw.sweep(config(text), scheduler=cluster).resumed == 1
    assert damaged.read_bytes() == content
    assert lut2hw.sweep(config(text + "validation: 0.3\n"), scheduler=cluster).resumed == 0


def test_the_command_counts_with_yosys(config, cluster, tmp_path):
    path = config(
        f"data: digits\nscheduler: {cluster}\ntarget: ice40\npositive: [0, 1]\n"
        "train: {kind: lut-network, layers: [4], arity: 4}"
    )
    result = CliRunner().invoke(main, ["sweep", str(path), "--json"])
    (trial,) = json.loads(result.stdout)["front"]
    project = lut2hw.compile_project(trial["model"], tmp_path / "project", target="ice40")
    assert trial["luts"] == lut2hw.synthesize(project).luts > 0
    assert lut2hw.load_model(trial["model"]).positive == (0, 1)
    assert "1 resumed, 0 failed" in CliRunner().invoke(main, ["sweep", str(path)]).stdout


def test_a_sweep_in_which_all_fails_says_so(config, cluster):
    path = config(f"data: digits\nscheduler: {cluster}\ntrain: {{kind: wisard, inputs: x}}")
    result = CliRunner().invoke(main, ["sweep", str(path)])
    assert result.exit_code == 1 and "'x' is not a port format" in result.stdout


def test_a_worker_that_dies_fails_only_its_trial():
    class Fatal:
        def __reduce__(self):
            return os._exit, (9,)

    task = Task(*lut2hw.load_dataset("digits").hold_out(0.2), None, "xilinx", synth=False)
    options = {"kind": "wisard", "arity": 2, "tuples": 30}
    trials = [Trial("dies", options | {"seed": Fatal()}), Trial("lives", options)]
    (dead, _), (alive, model) = run_locally(task, trials, workers=1)
    assert "worker died" in dead.error and alive.accuracy > 0.5 and model


def test_a_wrong_address_is_explained():
    with pytest.raises(ToolError, match="no Dask scheduler answers at 'nonsense://'"):
        next(run_on_cluster(None, [], "nonsense://"))


def test_lists_are_multiplied_out(config):
    def trials(train):
        return combinations(read_sweep(config(f"data: digits\ntrain: {train}\n")).grids)

    assert trials("wisard") == [{"kind": "wisard"}]
    assert [t["layers"] for t in trials("{kind: lut-network, layers: [8, 2]}")] == [[8, 2]]
    assert [t["layers"] for t in trials("{kind: lut-network, layers: [[8, 2], 4]}")] == [
        [8, 2],
        [4],
    ]
    grid = "[aig, {kind: [wisard, gradient], arity: [2, 3, 4], seed: [0, 1]}]"
    assert len(trials(grid)) == 13


def searched(grids, most):
    """The trials of a search in which a larger `waste` only costs, and `aig` always fails."""
    tried = []

    def result(options):
        if options["kind"] == "aig":
            return Trial("", options, error="failed")
        luts = options["size"] * (1 + options["waste"])
        return Trial("", options, luts, options["size"] / (30 + options["waste"]))

    search(grids, most, 0, lambda wanted: tried.extend(wanted) or list(map(result, wanted)))
    return tried


def test_a_search_learns_where_the_front_lies_and_can_be_lengthened():
    grids = [{"kind": ["gradient"], "size": [*range(1, 30)], "waste": [*range(21)]}]
    tried = searched(grids, 100)
    assert len(set(map(str, tried))) == 100 and searched(grids, 21) == tried[:21]
    # Chance would give 14 of them, give or take 3.
    assert sum(options["waste"] <= 2 for options in tried) > 21


def test_a_search_goes_on_past_failures_and_repeats_nothing():
    grids = [
        {"kind": ["aig"], "max_gates": [*range(12)]},
        {"kind": ["gradient"], "size": [1, 2], "waste": [0, 1]},
    ]
    tried = searched(grids, 15)
    assert len(set(map(str, tried))) == 15 and all(t in combinations(grids) for t in tried)
    assert len(searched(grids[:1], 11)) == 11


def test_a_longer_search_resumes_a_shorter_one(config, cluster, monkeypatch):
    monkeypatch.setattr("lut2hw.workflow.sweep.search._RANDOM_TRIALS", 2)
    text = CONFIG.replace("[30, 40]", "[30, 31, 32]")
    short, longer = (lut2hw.sweep(config(f"{text}trials: {n}"), scheduler=cluster) for n in (3, 4))
    assert [t.name for t in longer.trials[:3]] == [t.name for t in short.trials]
    assert len(longer.trials) == 4 and longer.resumed == sum(not t.error for t in short.trials)


def test_the_examples_are_right(config):
    for path in (ROOT / "examples/sweep/digits.yaml", config(examples("sweep", "yaml")[0])):
        assert len(combinations(read_sweep(path).grids)) == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train: {kind: wisard, arty: [2]}", r"line 2 \(train.arty\).*Did you mean 'arity'"),
        ("train:\n- aig\n- kind: wisard\n  arity: [4, 0]", r"line 5 \(train\[1\].arity\).*found 0"),
        ("train: {kind: wisard, arity: []}", "no values to try"),
        ("train: wizard", "Did you mean 'wisard'"),
        ("train: [3]", "name a learner"),
        ("train: []", "no trials"),
        ("train: {kind: auto, target: ecp5}", "move it to the top level"),
        ("worker: 2", "Did you mean 'workers'"),
    ],
)
def test_a_wrong_config_is_refused_by_its_line(config, text, message):
    with pytest.raises(InputError, match=message):
        lut2hw.sweep(config(f"data: digits\n{text}\n"))
