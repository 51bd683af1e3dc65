"""Damaged circuit and model files give a clear error, never a crash or a hang."""

import io
import zipfile

import pytest

from lut2hw.formats import export_model, load_model
from lut2hw.formats.pla import read_examples
from lut2hw.model import Counters, Encoder, Model
from tests.damage import check_damage
from tests.random_models import dense_vote_model, random_model

WIDE = " ".join("abcdefghijklmnopq")
SAMPLES = {
    "tree.blif": f"""\
.model top
.inputs {WIDE}
.outputs y z
.subckt pair x=a y=b s=t
.subckt pair x=t \\
  y=c s=y
.names {WIDE} z
1-0-1-0-1-0-1-0-1 1
00000000011111111 1
.end
.model pair
.inputs x y
.outputs s
.names x y u
11 0
.conn u s
.end
""",
    "cubes.pla": """\
.i 10
.o 2
.ob y z
.type fr
.p 3
1-0-1-0-1- 1~
0000011111 01
-1-------0 10
.e
""",
    "gates.bench": """\
INPUT(a)
INPUT(b)
OUTPUT(y)
OUTPUT(3)
y = XOR(a, b, 1, 2, a, b, 3)
1 = NAND(a, 2)
2 = LUT 0x6 (a, b)
3 = MUX(1, a, vdd)
""",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_text(name, tmp_path):
    check_damage(load_model, tmp_path / name, SAMPLES[name].encode(), count=700)


def test_damaged_examples(tmp_path):
    content = b".i 3\n.o 1\n.ilb a b c\n.p 3\n101 1\n000 0\n110 1\n.e\n"
    check_damage(read_examples, tmp_path / "rows.pla", content, count=400)


@pytest.mark.parametrize("name", ["small.aig", "small.aag"])
def test_damaged_aiger(name, tmp_path):
    export_model(dense_vote_model(0, 5, 2, 2, arity=3), tmp_path / name)
    check_damage(load_model, tmp_path / name, (tmp_path / name).read_bytes(), count=700)


def test_damaged_model_file(tmp_path):
    check_damage(load_model, tmp_path / "m.lut2hw", random_model(3).to_bytes(), count=500)


def members_of(model):
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    path.unlink(missing_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "model",
    [
        random_model(3, n_classes=3),
        Model.of_counters(
            Encoder.of_bits(3),
            Counters([0, 1], [0, 2, 3], [0, 1, 2], [0, 2, 3], [1, 3, 0], [2, 1, 1], bleach=None),
            "ab",
        ),
    ],
    ids=["vote", "wisard"],
)
def test_damage_inside_a_model_file_that_its_checksums_miss(model, tmp_path):
    members, path = members_of(model), tmp_path / "m.lut2hw"
    for name, content in members.items():

        def read(member, name=name):
            write_members(path, members | {name: member.read_bytes()})
            return load_model(path)

        # The member's copy has the model's name, which is the one that messages give.
        copy = tmp_path / "member" / path.name
        copy.parent.mkdir(exist_ok=True)
        check_damage(read, copy, content, count=300 if name == "model.json" else 22)
