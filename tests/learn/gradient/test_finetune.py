import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import lut2hw
from lut2hw import InputError, Model, evaluate, finetune, load_model, train
from lut2hw.cli import main

ADDER = "INPUT(a)\nINPUT(b)\nOUTPUT(s)\nOUTPUT(c)\ns = {}(a, b)\nc = {}(a, b)\n"
SUMS = ".i 2\n.o 2\n.type fr\n00 00\n10 10\n01 10\n11 01\n.e\n"


@pytest.fixture(scope="module")
def wisard():
    return train("wisard", "digits", arity=3, tuples=30)


@pytest.fixture(scope="module")
def network():
    return train("lut-network", "digits", layers=(64, 16, 4), arity=4, positive=(5, 6, 7, 8, 9))


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == status, result.output
        return result

    return invoke


def accuracy(model):
    return evaluate(model, "digits").accuracy


def test_tables_improve_and_all_else_stays(wisard, network):
    for model in (wisard, network):
        tuned = finetune(model, "digits", epochs=20)
        assert accuracy(tuned) > accuracy(model) + 0.02
        assert replace(tuned, logic=model.logic, counters=model.counters).hash == model.hash
        assert np.array_equal(tuned.logic.fanin, model.logic.fanin)
        training = lut2hw.load_dataset("digits", split="train")
        assert tuned.origin["finetune"]["accuracy_after"] == evaluate(tuned, training).accuracy


def test_fixed_layers_and_tables_stay(network):
    logic, last = network.logic, network.logic.n_nodes - 1
    tuned = finetune(network, "digits", epochs=10, fixed=f"layer1,{last}").logic
    changed = {n for n in range(logic.n_nodes) if tuned.truth_table(n) != logic.truth_table(n)}
    assert changed
    assert not changed & {last, *np.flatnonzero(logic.layer == 0).tolist()}


def test_a_model_that_no_epoch_beats_is_kept(wisard):
    tuned = finetune(wisard, "digits", epochs=1, learning_rate=1e-9, validation=0.3)
    facts = tuned.origin["finetune"]
    assert (tuned.hash, facts["epoch"], facts["judged_on"]) == (wisard.hash, 0, "held-out rows")


def test_a_sparse_table_learns_new_addresses():
    digits = lut2hw.load_dataset("digits", split="train")
    model = train("wisard", digits.rows(slice(100)), arity=20, tuples=10, bits_per_feature=1)
    tuned = finetune(model, digits, epochs=10)
    assert tuned.logic.sparse.all()
    assert len(tuned.logic.words) > len(model.logic.words)
    assert accuracy(tuned) > accuracy(model)


def test_the_command_repairs_an_imported_circuit(command):
    Path("wrong.bench").write_text(ADDER.format("OR", "NOR"))
    Path("sums.pla").write_text(SUMS)
    shown = command("finetune wrong.bench sums.pla -o right.lut2hw --seed 3").stdout
    assert "training rows: 0.5000 before, 1.0000 after" in shown
    assert command("predict right.lut2hw sums.pla").stdout.split() == ["00", "10", "10", "01"]
    assert "unchanged" in command("finetune right.lut2hw sums.pla -o same.lut2hw").stdout
    weighed = command("finetune right.lut2hw sums.pla -o w.lut2hw --class-weight balanced", 2)
    assert "several output bits has no classes" in weighed.stderr
    assert "also an input" in command("finetune right.lut2hw sums.pla -o right.lut2hw", 2).stderr


def test_the_command_learns_from_the_training_split(command, wisard):
    wisard.save("in.lut2hw")
    command("finetune in.lut2hw digits -o out.lut2hw --epochs 2 --seed 1")
    assert Model.load("out.lut2hw").hash == finetune(wisard, "digits", epochs=2, seed=1).hash


@pytest.mark.parametrize("source", ["train: {kind: wisard, arity: 2}", "import: in.lut2hw"])
def test_a_config_never_tunes_on_its_test_rows(command, source):
    rng = np.random.default_rng(0)
    np.savez("noise.npz", x=rng.integers(2, size=(200, 100)), y=rng.integers(2, size=200))
    train("wisard", (np.eye(100, dtype=int), np.arange(100) % 2), arity=4, tuples=60).save(
        "in.lut2hw"
    )
    checks = "verify: false\nprove: false\nsynth: false\n"
    Path("a.yaml").write_text(f"data: noise.npz\n{source}\nfinetune: {{epochs: 60}}\n{checks}")
    report = json.loads(command("run a.yaml --json").stdout)
    assert (report["test_data"], report["evaluation"]["rows"]) == ("20% held out", 40)
    assert report["model"]["origin"]["finetune"]["accuracy_after"] > 0.9
    assert report["evaluation"]["accuracy"] < 0.75


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: digits\ntrain: wisard\nfinetune:\n  epoch: 3\n", "epochs"),
        ("import: in.lut2hw\nfinetune: true\n", "fine-tuning needs rows"),
    ],
)
def test_a_wrong_config_is_refused(command, text, message):
    Path("a.yaml").write_text(text)
    assert message in command("run a.yaml", 2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 1}, "no option 'epoch'.*epochs"),
        ({"epochs": 0}, "epochs cannot be 0"),
        ({"fixed": "ram"}, "no table is left to tune"),
    ],
)
def test_wrong_options_are_refused(wisard, options, message):
    with pytest.raises(InputError, match=message):
        finetune(wisard, "digits", **options)


def test_a_new_class_is_refused(wisard):
    with pytest.raises(InputError, match="row 2: the label 12 is no class"):
        finetune(wisard, (np.zeros((2, 64)), [1, 12]))


def test_imported_models_improve(corpus):
    model = load_model(corpus / "models/difflogic/visualizer_mnist_001.pth", thresholds="127")
    digits = lut2hw.load_dataset(corpus / "mnist", split="test")
    images = digits.features.values.reshape(-1, 28, 28)[:, 4:-4, 4:-4]
    seen, unseen = ((images[p], digits.labels[p]) for p in (slice(4000), slice(4000, None)))
    tuned = finetune(model, seen, epochs=3, learning_rate=0.2)
    assert evaluate(tuned, unseen).accuracy > evaluate(model, unseen).accuracy + 0.04
