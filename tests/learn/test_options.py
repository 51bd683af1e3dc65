"""Each option gives the same model from the API, the command line and YAML, and it compiles."""

import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from sklearn.datasets import load_digits

import lut2hw
from lut2hw.cli import main
from lut2hw.learn.gradient.options import RelaxedOptions
from lut2hw.workflow.config import read_config
from lut2hw.workflow.learners import learner_class

PAGE = Path(__file__).parents[2] / "docs/learners.md"
# These have tests and a page of their own.
OF_GRADIENTS = {"shared_tuples", *(field.name for field in fields(RelaxedOptions))}
SHARED = [
    {"positive": [1]},
    {"encoding": "gaussian"},
    {"bits_per_feature": 2},
    {"threshold": 3},
    {"inputs": "u7.2"},
    {"seed": 3},
]
LAYERED = [
    {"layers": [9, 5]},
    {"arity": 4},
    {"discard": 2},
    {"discard": 2, "patience": 1},
    {"edges": True},
    {"layers": [40, 9], "prune": False},
    {"ties": "random"},
    {"ties": "inputs"},
    {"multiclass": "one-vs-all"},
    {"multiclass": "one-vs-one"},
]
CHANGES = {
    "lut-network": [*SHARED, *LAYERED, {"vote": True}],
    "lut-ensemble": [
        *SHARED,
        *LAYERED,
        {"members": 5},
        {"method": "plain"},
        {"method": "boost"},
        {"method": "boost", "subset": 0.5},
        {"weight_bits": 9},
        {"validation": 0.3},
    ],
    "wisard": [
        *SHARED,
        {"method": "symbolic", "arity": 20},
        {"tuples": 3},
        {"bleach": 9},
        {"method": "bloom"},
        {"method": "bloom", "hashes": 3},
        {"method": "bloom", "entries": 8},
    ],
}
# What each learner does unasked.
DEFAULTS = {
    "lut-network": [{"ties": "inputs"}, {"multiclass": "one-vs-one"}],
    "lut-ensemble": [{"ties": "random"}, {"multiclass": "one-vs-all"}],
    "wisard": [],
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rows, labels = load_digits(return_X_y=True)
    path = tmp_path_factory.mktemp("data") / "rows.npz"
    np.savez(path, x=rows[:300].astype(np.uint8), y=labels[:300] % 3)
    return path


def flags(options):
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield f"--{flag}={','.join(map(str, np.ravel(value)))}"


@pytest.mark.parametrize("kind", CHANGES)
def test_every_option_is_reached_three_ways(kind, data, tmp_path):
    saved, config, hashes = tmp_path / "m.lut2hw", tmp_path / "run.yaml", []
    for options in [{}, *CHANGES[kind]]:
        model = lut2hw.train(kind, data, **options)
        line = ["train", kind, str(data), "-o", str(saved), *flags(options)]
        assert CliRunner().invoke(main, line).exit_code == 0
        assert saved.read_bytes() == model.to_bytes()
        config.write_text(yaml.safe_dump({"data": str(data), "train": {"kind": kind, **options}}))
        assert lut2hw.train(data=data, **read_config(config).model).to_bytes() == model.to_bytes()
        assert (model.hash in hashes) == (options in DEFAULTS[kind]), options
        hashes.append(model.hash)
    untried = {field.name for field in fields(learner_class(kind))}.difference(*CHANGES[kind])
    assert untried <= {"random_state", "validation", *OF_GRADIENTS}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("lut-network", {"layers": [7], "arity": 7, "positive": [1], "edges": True, "discard": 2}),
        ("lut-network", {"layers": 6, "arity": 3, "vote": True, "multiclass": "one-vs-all"}),
        ("lut-ensemble", {"members": 6, "arity": 2, "method": "plain"}),
        ("lut-ensemble", {"members": 12, "arity": 2, "method": "boost", "weight_bits": 32}),
        ("lut-ensemble", {"members": 6, "layers": [], "arity": 3, "multiclass": "one-vs-one"}),
        ("wisard", {"arity": 24, "tuples": 3, "bleach": 4}),
    ],
)
def test_the_verilog_gives_the_models_answers(kind, options, data, tmp_path):
    project = lut2hw.compile_project(lut2hw.train(kind, data, **options), tmp_path / "build")
    assert lut2hw.verify(project, np.load(data)["x"], sim="icarus", random_rows=50).passed


@pytest.mark.parametrize("kind", CHANGES)
def test_the_manual_names_every_option(kind):
    names = {field.name for field in fields(learner_class(kind))}
    assert names - OF_GRADIENTS <= set(re.findall(r"`(\w+)`", PAGE.read_text()))
