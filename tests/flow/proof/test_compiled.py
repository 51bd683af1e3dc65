"""What the compiler writes is proved, and a fault that is planted in it is not."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from benchmarks.faults import FAULTS, plant
from benchmarks.mutations import campaign
from benchmarks.referee import behave_alike
from lut2hw.flow.proof import prove
from lut2hw.flow.verify import verify
from lut2hw.formats import load_model
from lut2hw.model import Bits, Encoder, LogicBuilder, Model
from lut2hw.workflow.compile import compile_project
from tests.flow.proof.test_handwritten import small_model
from tests.projects import rewrite
from tests.random_models import dense_vote_model


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Its counters are too wide for a SAT solver to compare as a whole."""
    model = dense_vote_model(0, 200, 3, 100)
    return compile_project(model, tmp_path_factory.mktemp("wide"), target="xilinx")


def test_wide_counters_are_proved(wide):
    assert prove(wide, timeout=120)


@pytest.mark.parametrize("fault", ["table bit", "counter", "tie rule", "one input"])
def test_a_simulator_confirms_the_counterexample(wide, fault, tmp_path):
    mutant = plant(fault, wide, {"target": "xilinx"}, tmp_path / "m", np.random.default_rng(0))
    proof = prove(mutant)
    assert proof.verdict == "different", proof.summary()
    rows = np.loadtxt(proof.counterexample, int, delimiter=",", skiprows=1, ndmin=2)
    wrong = verify(mutant, rows, sim="icarus", row=1).mismatches
    assert "out_data" in [mismatch.signal for mismatch in wrong]


def test_one_address_of_a_sparse_table_matters(tmp_path):
    def model(addresses):
        builder = LogicBuilder(28)
        logic = builder.build([builder.add_sparse(range(28), addresses, "ram")])
        return Model(Encoder.of_bits(28), logic, Bits())

    addresses = np.random.default_rng(0).integers(1 << 28, size=20).tolist()
    project = compile_project(model(addresses), tmp_path, target="ice40")
    assert prove(project)
    fewer = model(addresses[1:])
    fewer.save(tmp_path / "model.lut2hw")
    rewrite(tmp_path / "manifest.json", project.manifest.model_hash, fewer.hash)
    assert prove(tmp_path).in_data == (f"{addresses[0]:x}",)


def test_no_planted_fault_is_judged_wrongly(tmp_path):
    subjects = [
        (small_model(), {"target": "ice40", "stages": 2, "interface": "stream"}),
        (dense_vote_model(1, 24, 3, 8), {"target": "generic"}),
    ]
    outcomes = list(islice(campaign(subjects, tmp_path), len(FAULTS)))
    assert [outcome.fault for outcome in outcomes] == list(FAULTS)
    for outcome in outcomes:
        assert outcome.verdict == {True: "different", False: "proved"}[outcome.harmful], outcome


def test_the_referee_tells_a_harmless_change_from_a_harmful_one(tmp_path):
    model = small_model()
    projects = [
        compile_project(
            replace(model, head=replace(model.head, bias=model.head.bias + change)),
            tmp_path / str(index),
            stages=1,
            target=target,
        )
        for index, (change, target) in enumerate([(0, "ecp5"), (3, "gowin"), ([0, 1, 0], "ecp5")])
    ]
    assert [behave_alike(projects[0], other, 60) for other in projects[1:]] == [True, False]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("dwn/c_learnable_2layer.pt", "gowin"),
        ("iwls2020_aigs/team2_ufpel/ex00.aig", "ice40"),
        ("torchlogix/small_200in_2x200.circuit.json", "xilinx"),
        ("wisardpkg/digits_a8_nobleach.json", "ecp5"),
    ],
)
def test_real_models_are_proved(corpus, name, target, tmp_path):
    model = load_model(corpus / "models" / name)
    proof = prove(compile_project(model, tmp_path, target=target))
    assert proof, proof.summary()
