import json
import re
from pathlib import Path

import numpy as np
import pytest

from lut2hw.formats import load_model
from lut2hw.formats.bthowen import with_training_data
from lut2hw.model import Model
from lut2hw.workflow.learners import LEARNERS
from tests.formats.checkpoints import dumps, state_dict, torch_save
from tests.formats.networks import Bloom, torchlogix_arrays

SMALL = {
    "lut-network": "--layers 16,4 --arity 4",
    "lut-ensemble": "--members 8 --layers 4 --arity 3",
    "wisard": "--arity 4",
    "aig": "--max-gates 80",
    "gradient": "--tables 12 --epochs 200",
    "auto": "--max-luts 20",
}


@pytest.mark.parametrize("kind", LEARNERS)
def test_every_learner_trains_on_a_csv(lut2hw, pets, kind):
    trained = lut2hw(f"train {kind} pets.csv --drop id {SMALL[kind]} --seed 3 -o m.lut2hw")
    assert trained.stdout.startswith("Wrote m.lut2hw: 2 features")
    assert "The label is column 'kind'" in trained.stderr
    result = json.loads(lut2hw("evaluate m.lut2hw pets.csv --json").stdout)
    answers = lut2hw("predict m.lut2hw pets.csv").stdout.splitlines()
    right = sum(answer == row["kind"] for answer, row in zip(answers, pets, strict=True))
    assert (result["rows"], result["correct"], np.trace(result["confusion"])) == (120, right, right)
    assert result["accuracy"] == right / 120 > 0.9
    assert (
        json.loads(lut2hw("info m.lut2hw --json").stdout)["origin"]["options"]["random_state"] == 3
    )


def test_columns_are_matched_by_name_and_the_label_may_be_absent(lut2hw, pets_model):
    Path("new.csv").write_text("Arrivals\n\ncoat;notes;weight\nfur;big;31,5\ndown;;3\n")
    assert lut2hw("predict pets.lut2hw new.csv").stdout == "dog\nhen\n"
    assert lut2hw("predict pets.lut2hw new.csv --label kind").stdout == "dog\nhen\n"
    assert "new.csv: found no labels" in lut2hw("evaluate pets.lut2hw new.csv", 2).stderr
    Path("new.csv").write_text("coat,weight\nfur,31\nfur,\n")
    assert "new.csv: row 2, column 'weight'" in lut2hw("predict pets.lut2hw new.csv", 2).stderr


def test_the_model_remembers_its_positive_labels(lut2hw, pets):
    lut2hw("train wisard pets.csv --drop id --arity 4 --positive cat,dog -o m.lut2hw")
    assert lut2hw("predict m.lut2hw pets.csv").stdout.split()[:3] == ["1", "1", "0"]
    assert "1.0000 (120 of 120 rows)" in lut2hw("evaluate m.lut2hw pets.csv").stdout
    Path("binary.csv").write_text("weight,coat,kind\n4,fur,1\n3,down,0\n")
    assert "1.0000 (2 of 2 rows)" in lut2hw("evaluate m.lut2hw binary.csv").stdout


def test_labels_that_are_no_class(lut2hw, pets_model):
    Path("new.csv").write_text("weight,coat,kind\n4,fur,cat\n900,fur,cow\n")
    result = json.loads(lut2hw("evaluate pets.lut2hw new.csv --json").stdout)
    assert (result["accuracy"], result["unknown"]) == (0.5, 1)
    Path("new.csv").write_text("weight,coat,kind\n4,fur,0\n30,fur,1\n")
    assert "no label is a class of the model" in lut2hw("evaluate pets.lut2hw new.csv", 2).stderr


def test_a_last_column_of_measurements_is_not_taken_for_the_label(lut2hw):
    Path("d.csv").write_text("kind,size\na,1.5\nb,2.25\na,3.5\n")
    assert "--label NAME" in lut2hw("train wisard d.csv -o m.lut2hw", 2).stderr


def test_labels_that_differ_only_in_case_draw_a_warning(lut2hw):
    Path("d.csv").write_text("size,label\n1,cat\n2,Cat\n3,dog\n")
    assert "'Cat' and 'cat' are two classes" in lut2hw("train wisard d.csv -o m.lut2hw").stderr


@pytest.mark.parametrize(
    ("name", "value", "warns"),
    [
        ("No.", lambda row: 1000 + row, True),
        ("flowID", lambda row: row * 37 % 101, True),
        ("part", lambda row: f"P-{row * 37 % 101}", True),
        ("width", lambda row: row * 37 % 101, False),
        ("id", lambda row: row % 7, False),
        ("time", lambda row: row + 0.5, False),
    ],
)
def test_a_column_that_identifies_rows_draws_a_warning(lut2hw, name, value, warns):
    rows = [f"{value(row)},{row % 3},{row // 40}" for row in range(80)]
    Path("a.csv").write_text("\n".join([f"{name},x,label", *rows]))
    complaints = lut2hw("train wisard a.csv --arity 2 --hold-out 0.2 -o m.lut2hw").stderr
    assert (f"--drop {name}" in complaints) == warns


def test_rows_held_out_are_kept_from_the_learner(lut2hw, pets_model):
    assert "--hold-out" in lut2hw("evaluate pets.lut2hw pets.csv").stderr
    shown = lut2hw("train wisard pets.csv --drop id --arity 4 --hold-out 0.25 -o m.lut2hw").stdout
    assert re.search(r"held out: .* \((2[5-9]|30) of 30 rows\)", shown)
    assert Model.load("m.lut2hw").origin["rows"] == 90


def test_info_names_the_features(lut2hw, pets_model):
    shown = " ".join(lut2hw("info pets.lut2hw").stdout.split())
    assert "coat u2 yes down, fur" in shown and "label column kind" in shown


def test_a_circuit_answers_in_bits(lut2hw, adder):
    Path("rows.pla").write_text(".i 2\n.o 2\n00 00\n01 10\n11 01\n10 11\n")
    assert lut2hw("predict adder.bench rows.pla").stdout == "00\n10\n01\n10\n"
    assert json.loads(lut2hw("evaluate adder.bench rows.pla --json").stdout)["accuracy"] == 0.75
    Path("rows.csv").write_text("b,a,label\n1,0,1\n1,1,2\n")
    assert "--outputs one-hot" in lut2hw("evaluate adder.bench rows.csv", 2).stderr
    lut2hw("import adder.bench --outputs index -o m.lut2hw")
    assert json.loads(lut2hw("evaluate m.lut2hw rows.csv --json").stdout)["accuracy"] == 1


def test_a_lossy_import_counts_what_it_changed(lut2hw, pets_model):
    result = lut2hw("import pets.lut2hw --inputs u2 --data pets.csv -o narrow.lut2hw")
    before, after = (
        lut2hw(f"predict {m}.lut2hw pets.csv").stdout.split() for m in ("pets", "narrow")
    )
    changed = sum(map(str.__ne__, before, after))
    assert changed > 0
    assert result.stdout.startswith(f"{changed} of 120 predictions changed\n")
    assert "--data DATA counts" in lut2hw("import pets.lut2hw --inputs u2 -o narrow.lut2hw").stderr


def test_bthowen_asks_for_its_training_data_and_then_takes_raw_rows(lut2hw):
    Path("m.pickle").write_bytes(dumps(Bloom(7).saved()))
    rows = np.random.default_rng(0).gamma(2, size=(60, 5)).round(2)
    lines = [",".join(["abc"[n % 3], *map(str, row)]) for n, row in enumerate(rows)]
    Path("d.csv").write_text("\n".join(lines))
    assert "--training-data DATA" in lut2hw("import m.pickle -o m.lut2hw").stderr
    assert "--training-data DATA" in lut2hw("predict m.lut2hw d.csv --label 1", 2).stderr
    lut2hw("import m.pickle --training-data d.csv --label 1 -o m.lut2hw")
    expected = with_training_data(load_model("m.pickle"), rows, list("abc")).predict(rows)
    assert lut2hw("predict m.lut2hw d.csv").stdout.split() == expected.tolist()
    Path("a.yaml").write_text(
        "data: {source: d.csv, label: 1}\nimport: {file: m.pickle, training_data: d.csv}\n"
        "verify: false\nprove: false\nsynth: false\n"
    )
    report = json.loads(lut2hw("run a.yaml --json").stdout)
    assert report["model"]["hash"] == Model.load("m.lut2hw").hash


def test_a_command_without_import_options_says_where_they_go(lut2hw):
    torch_save(state_dict(torchlogix_arrays()), Path("m.pt"))
    assert "--classes N). Give that to `lut2hw import" in lut2hw("info m.pt", 2).stderr
    assert lut2hw("import m.pt -o m.lut2hw", 2).stderr.endswith("--classes N)\n")


def test_info_counts_live_tables_and_prints_names_as_text(lut2hw):
    Path("c.blif").write_text(
        ".model m\n.inputs a b\n.outputs y\n.names a b y\n11 1\n.names a b unused\n10 1\n.end\n"
    )
    info = json.loads(lut2hw("info c.blif --json").stdout)
    assert (info["features"], info["live_tables"], info["live_table_bits"]) == (2, 1, 4)
    assert info["inactive_share"] == 1 - 1 / info["tables"]
    Path("d.csv").write_text('size,label\n1,[/red]\n2,"\x1b[2J\nx"\n')
    lut2hw("train wisard d.csv -o m.lut2hw")
    assert r"2: \x1b[2J\nx, [/red]" in lut2hw("info m.lut2hw").stdout
    assert len(lut2hw("predict m.lut2hw d.csv").stdout.splitlines()) == 2


def test_export_writes_what_import_reads(lut2hw, adder):
    lut2hw("export adder.bench -o adder.aag")
    lut2hw("import adder.aag -o m.lut2hw")
    assert Model.load("m.lut2hw").predict([[1, 1], [1, 0]]).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train wisard pets.csv -o ./pets.csv", "is also an input"),
        ("export adder.bench -o link.aig", "is also an input"),
        ("import adder.bench -o adder.aig", "end its name in .lut2hw, then run `lut2hw export`"),
        ("train wisard pets.csv -o .", "is a folder"),
        ("train wisard pets.csv -o pets.csv/m.lut2hw", "pets.csv is a file"),
        ("train wisard pets.csv --arty 4 -o m.lut2hw", "--arity"),
        ("train wisard pets.csv --arity 0 -o m.lut2hw", "'--arity': '0': it should be greater"),
        ("train wisart pets.csv -o m.lut2hw", "wisard"),
        ("train wisard pet.csv -o m.lut2hw", "Did you mean 'pets.csv'"),
        ("train wisard pets.csv --positive cow -o m.lut2hw", "no row has the label 'cow'"),
        ("import adder.bench --label 1 -o m.lut2hw", "--label says how to read --data"),
        ("import adder.bench --positive 1 -o m.lut2hw", "a model that answers 0 or 1"),
        ("predict adder.bench pets.csv", "pets.csv: the model reads 'a', but no column"),
        ("predict pets.csv adder.bench", "pets.csv: not a model but data"),
        ("info .", "not a model but a folder"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(lut2hw, pets, adder, line, message):
    Path("link.aig").symlink_to("adder.bench")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = lut2hw(line, 2)
    assert (message in result.stderr, result.stdout) == (True, ""), result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_thesis_network_on_mnist(lut2hw, corpus):
    options = "--positive 5,6,7,8,9 --layers 1024,1024,1024,1024,1024 --arity 8"
    lut2hw(f"train lut-network '{corpus}/mnist' {options} -o m.lut2hw")
    result = json.loads(lut2hw(f"evaluate m.lut2hw '{corpus}/mnist' --json").stdout)
    assert (result["rows"], result["accuracy"]) == (10000, pytest.approx(0.87, abs=0.01))
