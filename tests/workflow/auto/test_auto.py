import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris

import lut2hw
from lut2hw import AutoClassifier, InputError
from lut2hw.compiler import TARGETS
from lut2hw.learn.encoding import fit_encoder
from lut2hw.learn.small.coded import Coded
from lut2hw.model import as_table
from lut2hw.workflow.auto import contest, search
from lut2hw.workflow.auto.wired import WiredSearch
from lut2hw.workflow.config import read_config

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """A clock that moves only by `step` at each look, so that no test depends on the machine."""

    class Clock:
        now, step = 0.0, 1e-9

        def monotonic(self):
            self.now += self.step
            return self.now

    fake = Clock()
    for module in ("learner", "search", "wired"):
        monkeypatch.setattr(f"lut2hw.workflow.auto.{module}.time", fake)
    return fake


@pytest.fixture
def without_yosys(monkeypatch):
    def estimate(model, target):
        return search.compile_model(model, TARGETS[target]).estimate()["luts"]

    monkeypatch.setattr(contest, "counted_luts", estimate)
    return estimate


@pytest.fixture
def plain_heads(monkeypatch):
    """Trying other heads through ABC would take most of a test's time."""
    monkeypatch.setattr("lut2hw.compiler.passes.small_heads", lambda *given: ())


def bands(count=6000):
    """Enough rows to need no teacher, and a rule that a small tree learns."""
    rows = np.random.default_rng(0).integers(64, size=(count, 3))
    return rows, (rows[:, 0] >= 24).astype(int) + (rows[:, 1] >= 40)


def test_a_small_table_fits_its_budget_on_the_chosen_family(tmp_path):
    rows, labels = load_iris(return_X_y=True)
    learner = AutoClassifier(max_luts=12, target="ice40", seconds=4).fit(rows[::2], labels[::2])
    project = lut2hw.compile_project(learner.model_, tmp_path, target="ice40")
    assert lut2hw.synthesize(project).luts == learner.luts_ == learner.model_.origin["luts"] <= 12
    assert lut2hw.prove(project).verdict == "proved"
    assert pickle.loads(pickle.dumps(learner)).score(rows[1::2], labels[1::2]) > 0.9
    assert learner.model_.origin["teacher_accuracy"] > 0.9
    with pytest.warns(UserWarning, match="only for the target 'ice40'"):
        lut2hw.compile_project(learner.model_, tmp_path)


def test_images_get_voting_tables_and_the_same_seed_the_same_model(without_yosys, plain_heads):
    digits = load_digits()
    images, labels = digits.images[:1500].repeat(4, axis=0), digits.target[:1500].repeat(4)
    first, second = (AutoClassifier(max_luts=700, seconds=10).fit(images, labels) for _ in "12")
    assert first.model_.to_bytes() == second.model_.to_bytes()
    assert first.model_.origin["chosen"] == "gradient" and first.luts_ <= 700
    assert first.score(digits.images[1500:], digits.target[1500:]) > 0.85


def test_a_simple_rule_takes_few_luts_of_a_large_budget(without_yosys):
    learner = AutoClassifier(max_luts=5000).fit(*bands())
    assert learner.validation_accuracy_ == 1 and learner.luts_ <= 4
    assert learner.model_.origin["validation_rows"] == pytest.approx(600, abs=2)


@pytest.mark.parametrize(("validation", "judges"), [(None, 150), (0.05, 30)])
def test_a_wide_table_of_few_rows_holds_out_a_quarter(without_yosys, validation, judges):
    rows = np.random.default_rng(0).integers(4, size=(600, 500))
    learner = AutoClassifier(max_luts=5, validation=validation).fit(rows, rows[:, 7] >= 2)
    assert learner.model_.origin["validation_rows"] == pytest.approx(judges, abs=1)


def test_yosys_has_the_last_word(monkeypatch, without_yosys, plain_heads):
    monkeypatch.setattr(contest, "counted_luts", lambda *given: 2 * without_yosys(*given))
    rows = bands()[0]
    learner = AutoClassifier(max_luts=16, seconds=5, bits_per_feature=15)
    learner.fit(rows, rows.sum(axis=1) > 90)
    assert 8 <= learner.luts_ == 2 * without_yosys(learner.model_, "xilinx") <= 16


def test_a_boolean_function_gets_gates(without_yosys, plain_heads):
    rows = np.random.default_rng(0).integers(2, size=(2000, 24))
    labels = np.array(["even", "odd"])[rows[:, :20].sum(axis=1) % 2]
    learner = AutoClassifier(max_luts=40, seconds=5).fit(rows[:1500], labels[:1500])
    assert learner.model_.origin["chosen"] == "aig"
    assert learner.score(rows[1500:], labels[1500:]) == 1


def test_when_time_runs_out_the_best_so_far_is_kept(clock, without_yosys):
    clock.step = 0.1
    with pytest.warns(UserWarning, match="10 seconds were too few"):
        learner = AutoClassifier(max_luts=40, seconds=10).fit(*load_iris(return_X_y=True))
    assert clock.now < 10 and learner.luts_ <= 40


def test_with_no_time_at_all_it_still_learns_a_small_tree(clock, without_yosys):
    clock.step, iris = 100, load_iris(return_X_y=True)
    with pytest.warns(UserWarning, match="too few"):
        assert AutoClassifier(max_luts=20, seconds=1).fit(*iris).score(*iris) > 0.9


def test_a_model_that_is_too_large_loses_its_least_useful_votes(plain_heads):
    digits = load_digits()
    encoder = fit_encoder(as_table(digits.data), bits_per_feature=1)
    rows = Coded(encoder, encoder.quantise(digits.data), digits.target, tuple(range(10)))
    found = search.Search("xilinx", 700, deadline=100)
    found.luts(contest._commonest_class(rows, rows))
    wired = WiredSearch(found, rows, rows, 10, 0, fixed=True)
    wired.explore(may_overfit=False)
    whole = max(found.compiled, key=lambda candidate: candidate.luts)
    found.max_luts, found.compiled = whole.luts - 60, found.compiled[:1]
    wired.trim(whole)
    assert whole.luts - 110 < found.best.luts <= found.max_luts
    assert found.best.accuracy > whole.accuracy - 0.02


def test_a_given_encoding_and_port_are_kept(without_yosys, plain_heads):
    model = AutoClassifier(max_luts=9, threshold=32, inputs="u7", seconds=5).fit(*bands()).model_
    assert set(model.encoder.constant) == {32}
    assert {str(feature.format) for feature in model.encoder.features} == {"u7"}


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[1], [2]], ["a", "b"]),
        ([[1], [2]], ["a", "a"]),
        ([[3, 3]] * 12, [0, 1, 1] * 4),
        ([[i, "xy"[i % 2]] for i in range(14)], [0, 1] * 6 + [2, 3]),
    ],
)
def test_awkward_data(without_yosys, rows, labels):
    learner = AutoClassifier(max_luts=1, seconds=2).fit(rows, labels)
    assert learner.luts_ <= 1 and learner.score(rows, labels) >= 0.5


def test_the_uci_examples_are_right():
    configs = [read_config(path) for path in (ROOT / "examples/uci").glob("*.yaml")]
    assert [config.sections.compile.target for config in configs] == ["xilinx"] * 8


@pytest.mark.parametrize(
    ("kind", "unasked"), [("auto", ("xilinx", "xilinx")), ("gradient", (None, "generic"))]
)
def test_a_config_has_one_target(tmp_path, kind, unasked):
    def targets(train, rest=""):
        (tmp_path / "a.yaml").write_text(f"data: digits\ntrain: {{kind: {kind}, {train}}}\n{rest}")
        config = read_config(tmp_path / "a.yaml")
        return config.model.get("target"), config.sections.compile.target

    assert targets("") == unasked
    assert targets("target: ecp5") == targets("", "compile: {target: ecp5}") == ("ecp5", "ecp5")
    assert targets("", "build: {board: icebreaker}")[0] == "ice40"
    with pytest.raises(InputError, match=r"line 2 \(train.target\).*gowin"):
        targets("target: ecp5", "compile: {target: gowin}")
