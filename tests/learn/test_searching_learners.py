"""What holds for the AIG searches and for gradients alike."""

import numba
import pytest

from lut2hw import compile_project, finetune, load_dataset, prove, train, verify

LEARN = {
    "best": lambda seed: train("aig", "digits", positive=3, max_gates=60, moves=2000, seed=seed),
    "greedy": lambda seed: train("aig", "digits", method="greedy", restarts=2, seed=seed),
    "gradient": lambda seed: train(
        "wisard", "digits", method="gradient", tuples=6, epochs=3, seed=seed
    ),
    "finetune": lambda seed: finetune(
        train("wisard", "digits", arity=3, tuples=6), "digits", epochs=3, seed=seed
    ),
}


@pytest.mark.parametrize("name", LEARN)
def test_the_seed_decides_the_bytes_and_the_threads_do_not(name, monkeypatch):
    first = LEARN[name](1)
    assert LEARN[name](2).hash != first.hash
    for threads in (1, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        assert LEARN[name](1).to_bytes() == first.to_bytes()


@pytest.mark.parametrize("name", ["best", "gradient"])
def test_the_hardware_equals_the_model(name, tmp_path):
    project = compile_project(LEARN[name](0), tmp_path / "build")
    rows = load_dataset("digits", split="test").rows(slice(50)).features
    assert verify(project, rows, random_rows=20).passed
    assert prove(project).verdict == "proved"
