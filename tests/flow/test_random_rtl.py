"""Random Models of every shape give the same answers in RTL, and are proved, on every target."""

import subprocess

import pytest

from lut2hw.external import simulators
from lut2hw.flow.families import FAMILIES, GENERIC, cell_models, model_defines
from lut2hw.flow.proof import prove
from lut2hw.flow.verify import verify
from lut2hw.workflow.compile import compile_project
from tests.random_models import random_model
from tests.simulators import needs_verilator

TARGETS = [GENERIC, *FAMILIES]
CLASSES = [0, 1, 2, 3, 10]
STAGES = [None, 0, 1, 5]


@pytest.fixture(scope="module", params=range(0, len(TARGETS) * len(CLASSES), 2))
def project(request, tmp_path_factory):
    """Each target and kind of head comes up twice or more; the other options go round."""
    seed = request.param
    target, classes = TARGETS[seed % len(TARGETS)], CLASSES[seed // len(TARGETS)]
    stream = seed % 7 in (0, 1, 4)
    return compile_project(
        random_model(seed, classes),
        tmp_path_factory.mktemp("random"),
        target=target,
        stages=STAGES[seed // 2 % len(STAGES)],
        scores=classes > 0 and seed % 3 == 0,
        interface="stream" if stream else "plain",
        bus_width=16 if stream and seed % 4 == 0 else None,
    )


def test_rtl_equals_the_model(project):
    result = verify(project, sim="icarus", random_rows=50)
    assert result.passed, result.summary()


def test_it_is_proved(project):
    proof = prove(project)
    assert proof, proof.summary()


@needs_verilator
def test_lint_has_nothing_to_say(project, tmp_path):
    target, verilator = project.manifest.target, simulators.require("verilator")
    command = [verilator.program, "--lint-only", "--top-module", project.manifest.top]
    command += [f"-D{name}" for name in model_defines(target)]
    for model in cell_models(target):
        waiver = tmp_path / "models.vlt"
        waiver.write_text(f'`verilator_config\nlint_off -file "{model.parent}/*"\n')
        command += [waiver, f"-I{model.parent}", "-v", model, "--no-timing"]
        # These two concern Yosys's models, and no waiver by file reaches them.
        command += ["-Wno-SPECIFYIGN", "--timescale", "1ns/1ps"]
    done = subprocess.run([*command, *project.sources], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
