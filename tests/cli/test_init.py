import json
import re
from pathlib import Path

import fastjsonschema
import pytest
import yaml

from lut2hw.workflow.config import read_config
from lut2hw.workflow.learners import LEARNERS
from lut2hw.workflow.schema import config_schema
from tests.manual import ROOT, examples


@pytest.fixture(scope="module")
def validate():
    return fastjsonschema.compile(config_schema(), use_default=False)


def test_a_new_config_runs_from_any_folder(lut2hw, pets):
    Path("pets.csv").rename("my #1: pets.csv")
    lut2hw("init sub/a.yaml --data 'my #1: pets.csv'")
    text = Path("sub/a.yaml").read_text()
    Path("sub/a.yaml").write_text(re.sub(r"(?m)^(verify|prove|synth):", r"\1: false", text))
    assert json.loads(lut2hw("run sub/a.yaml --json").stdout)["evaluation"]["rows"] == 24
    named = Path("sub", re.search(r"\$schema=(.*)", text)[1])
    assert json.loads(named.read_text()) == json.loads(lut2hw("schema").stdout)


@pytest.mark.parametrize("source", [*(f"--train {k}" for k in LEARNERS), "--import adder.bench"])
def test_every_key_in_a_comment_may_be_switched_on(lut2hw, adder, validate, source):
    lut2hw(f"init --data digits {source}")
    path = Path("lut2hw.yaml")
    validate(yaml.safe_load(path.read_text()))
    before = read_config(path)
    # `build` excludes the keys of `compile`.
    text = re.sub(r"(?ms)^# build:.*?^$", "", path.read_text())
    path.write_text(re.sub(r"(?m)^(|  )# ([a-z_]+:)(?=\s)", r"\1\2", text))
    validate(yaml.safe_load(path.read_text()))
    after = read_config(path)
    assert len(after.model) > len(before.model) and after.finetune is not None
    assert after.sections.compile.model_dump() == before.sections.compile.model_dump()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init old.yaml", "old.yaml: is there already"),
        ("init pets.csv", "use --data"),
        ("init --data pet.csv", "pet.csv: there is no such file"),
        ("init --train wisart", "Did you mean 'wisard'"),
        ("init --train aig --import pets.csv", "either trains or imports"),
    ],
)
def test_init_writes_nothing_if_it_is_asked_wrongly(lut2hw, pets, line, message):
    Path("old.yaml").write_text("mine")
    assert message in lut2hw(line, 2).stderr
    assert (len(list(Path().iterdir())), Path("old.yaml").read_text()) == (2, "mine")


def test_the_schema_takes_the_examples_and_the_short_forms(validate):
    short = "data: {source: a, drop: id}\ntrain: {kind: lut-network, layers: '4,2', positive: 5}"
    files = [path.read_text() for path in (ROOT / "examples").glob("*.yaml")]
    for text in [*examples("config", "yaml"), *files, short, "import: a\nexport: b.c"]:
        validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "data: a",
        "train: aig\nimport: a",
        "train: wisart",
        "train: {kind: wisard, layers: [4]}",
        "train: {kind: wisard, arity: 0}",
        "train: aig\nverfy: false",
        "train: aig\ncompile: {target: xylinx}",
    ],
)
def test_the_schema_refuses(validate, text):
    with pytest.raises(fastjsonschema.JsonSchemaValueException):
        validate(yaml.safe_load(text))
