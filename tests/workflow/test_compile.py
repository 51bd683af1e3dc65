import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from lut2hw.errors import InputError
from lut2hw.flow.project import Project
from lut2hw.model import Encoder, Feature, LogicBuilder, Model, PortFormat, Vote
from lut2hw.workflow.compile import compile_project
from tests.projects import make
from tests.random_models import dense_vote_model, random_model

HOSTILE = [
    "module",
    "*/ $finish; /*",
    'a"""\nimport os\r\u2028',
    "| `x` |<script>alert(1)</script>",
    "$(shell touch made) [exec touch made] {{ 7 * 7 }}",
    "größe \\",
    "",
]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def small_model(seed, classes):
    return dense_vote_model(seed, 6, classes, 2, arity=3)


def model_of(features, classes):
    count = len(features)
    encoder = Encoder(features, np.arange(count), np.zeros(count, int), np.ones(count, int), True)
    logic = LogicBuilder(count).build(np.arange(count))
    return Model(encoder, logic, Vote.of_groups(classes, np.arange(count) % len(classes)))


def test_the_manifest_and_the_datasheet_describe_the_ports(tmp_path):
    features = (
        Feature("age", PortFormat.parse("u7")),
        Feature("slope", PortFormat.parse("s15.10")),
        Feature("mass", PortFormat.parse("f32")),
        Feature("colour", PortFormat.parse("u2"), ("red", "blue")),
    )
    model = model_of(features, ["low", "mid", "high"])
    compile_project(model, tmp_path, stages=3, name="sorter")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    stated = [manifest[key] for key in ("top", "latency", "input_bits", "output_bits", "classes")]
    assert stated == ["sorter", 3, 56, 2, ["low", "mid", "high"]]
    assert manifest["model_hash"] == model.hash
    assert [feature["start"] for feature in manifest["features"]] == [0, 7, 22, 54]
    ports = {port["name"]: port["bits"] for port in manifest["ports"]}
    assert ports == {
        "clk": 1,
        "rst": 1,
        "in_valid": 1,
        "in_data": 56,
        "out_valid": 1,
        "out_data": 2,
    }
    datasheet = (tmp_path / "DATASHEET.md").read_text()
    for line in [
        "| `in_data` | input | 56 |",
        "answered **3 cycles** later",
        "| [21:7] | `slope` | `s15.10` |",
        "| `s15.10` | floor(x * 2^10), clamped to -16384 .. 16383, in two's complement |",
        "| [55:54] | `colour` | `u2`, the 2 categories `red`, `blue` |",
        "| 2 | `high` |",
    ]:
        assert line in datasheet


def test_a_large_models_datasheet_stays_short(tmp_path):
    compile_project(dense_vote_model(0, 784, 40, 1, arity=2), tmp_path, stages=1)
    datasheet = (tmp_path / "DATASHEET.md").read_text()
    assert "| [783:0] | `x0` (lowest) to `x783`: 784 features | `u1` |" in datasheet
    assert "| ... | 21 more in `manifest.json` |\n| 39 | `39` |" in datasheet
    assert len(datasheet.splitlines()) < 80


def test_hostile_names_stay_text(tmp_path):
    features = [Feature(name, PortFormat.parse("u3"), tuple(HOSTILE)) for name in HOSTILE]
    model = replace(model_of(features, HOSTILE), positive=HOSTILE[:4])
    compile_project(model, tmp_path, stages=1)
    manifest = Project.open(tmp_path).manifest
    assert [feature.name for feature in manifest.features] == list(manifest.classes) == HOSTILE
    page = MarkdownIt().enable("table").render((tmp_path / "DATASHEET.md").read_text())
    assert "<script" not in page
    assert page.count("<code>\\x7c \\x60x\\x60 \\x7c\\x3cscript&gt;") == len(HOSTILE) + 3
    done = make(tmp_path, "verilog")
    assert done.returncode == 0, done.stdout
    assert not list(tmp_path.rglob("made"))


def test_the_same_model_gives_the_same_bytes(tmp_path):
    random_model(5, 3).save(path := tmp_path / "model.lut2hw")
    options = {"interface": "stream", "bus_width": 8, "target": "xilinx"}
    compile_project(path, tmp_path / "a", **options)
    code = "from lut2hw.workflow.compile import *; compile_project('model.lut2hw', 'b c', **%r)"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    subprocess.run(
        [sys.executable, "-c", code % options], cwd=tmp_path, env=environment, check=True
    )
    assert contents(tmp_path / "a") == contents(tmp_path / "b c")


def test_compiling_again_leaves_nothing_stale(tmp_path):
    options = {"name": "old", "interface": "stream", "target": "ecp5"}
    compile_project(small_model(1, 2), tmp_path / "a", **options).write_report("synth.json", "{}")
    compile_project(small_model(2, 3), tmp_path / "a")
    compile_project(small_model(2, 3), tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_project_compiles_from_its_own_model_file(tmp_path):
    small_model(2, 3).save(tmp_path / "model.lut2hw")
    for stages in (1, 2):
        compile_project(tmp_path / "model.lut2hw", tmp_path, stages=stages)
    with pytest.raises(InputError, match=r"model\.lut2hw: is in the way"):
        compile_project(small_model(1, 2), tmp_path)
    assert Project.open(tmp_path).model.hash == small_model(2, 3).hash


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interface": "steam"}, "Did you mean 'stream'"),
        ({"bus_width": 8}, "add --interface stream"),
        ({"interface": "stream", "bus_width": 7}, "whole bytes"),
        ({"target": "ice41"}, "Did you mean 'ice40'"),
        ({"name": "../top"}, r"'\.\./top'"),
        ({"name": "module", "interface": "stream"}, "'module'"),
    ],
)
@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_a_refused_compile_changes_nothing(tmp_path, options, message):
    compile_project(small_model(1, 2), tmp_path, stages=1)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        compile_project(small_model(2, 3), tmp_path, **options)
    assert contents(tmp_path) == before
