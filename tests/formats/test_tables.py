"""Tables in YAML and NPZ files, and the arrays of the thesis's code."""

import itertools
import operator

import numpy as np
import pytest

from lut2hw.errors import InputError
from lut2hw.formats import load_model
from tests.formats.checkpoints import Instance, dumps
from tests.formats.networks import THESIS, bit_rows, group_sums, look_up
from tests.manual import examples

ADDER, VOTE = examples("tables", "yaml")
COMPARISONS = {">=": "ge", ">": "gt", "<=": "le", "<": "lt", "==": "eq", "!=": "ne"}


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        if isinstance(content, dict):
            np.savez(tmp_path / "t.npz", **content)
            return load_model(tmp_path / "t.npz", **options)
        (tmp_path / "t.yaml").write_text(content)
        return load_model(tmp_path / "t.yaml", **options)

    return load


def test_the_adder_in_the_manual(load):
    rows = np.array(list(itertools.product(range(2), range(2), range(2))))
    model = load(ADDER)
    assert model.head.names == ("total.0", "total.1", "all")
    assert np.array_equal(model.predict(rows)[:, :2] @ [1, 2], rows.sum(axis=1))
    assert np.array_equal(model.predict(rows)[:, 2], rows.all(axis=1))


def test_the_vote_in_the_manual(load):
    rows = list(itertools.product([-3, 30.25, 30.5], range(4), ["idle", "busy", "other"]))
    expected = []
    for heat, level, mode in rows:
        alarm = heat >= 30.5 and mode != "idle"
        expected.append([1 + (heat < 0), 3 * alarm + [-2, 0, 1, 3][level] - (level >> 1)])
    model = load(VOTE)
    assert model.classes == ("fine", "faulty")
    assert model.scores(rows).tolist() == expected


def test_the_script_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples("tables", "python")[0], {})
    rows = np.random.default_rng(0).integers(4, size=(100, 4))
    expected = np.stack([rows[:, 0] - rows[:, 1], rows[:, 2] - rows[:, 3]], axis=1)
    assert np.array_equal(load_model("gaps.npz").scores(rows), expected)


@pytest.mark.parametrize(
    ("port", "value", "values"),
    [
        ("s6.2", "-1.25", np.arange(-32, 32) / 4),
        ("u3", "7", np.arange(8)),
        ("u3", "0", np.arange(8)),
        ("s4", "2.5", np.arange(-8, 8)),
        ("f32", "0.7", np.array([-1, 0.69999, 0.7, 0.70001])),
        ("f32", "0", np.array([-1e-40, -0.0, 0.0, 1e-40])),
    ],
)
def test_comparisons_mean_what_they_say(load, port, value, values):
    signs = list(COMPARISONS)[: 4 if port == "f32" or value == "2.5" else 6]
    outputs = ", ".join(f"x {sign} {value}" for sign in signs)
    model = load(f"features: {{x: {port}}}\noutputs: [{outputs}]")
    expected = [getattr(operator, COMPARISONS[sign])(values, float(value)) for sign in signs]
    assert np.array_equal(model.predict(values[:, None]).T, expected)


def test_tables_may_come_in_any_order_and_be_wide_or_constant(load):
    model = load(
        """
        features: {key: u40, on: u1}
        tables:
          both: {inputs: [hit, on], entries: [0, 0, 0, 1]}
          hit: {inputs: [key], ones: [0xFEDCBA9876, 5]}
          1: {inputs: [], entries: [1]}
        outputs: [both, 1]
        """
    )
    rows = [[0xFEDCBA9876, 1], [5, 0], [6, 1]]
    assert model.predict(rows).tolist() == [[1, 1], [0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tables:", "tabels:", r"line 5 \(tabels\).*Did you mean 'tables'"),
        ("entries:", "entrys:", "line 9.*Did you mean 'entries'"),
        ("[heat >= 30.5,", "[heet >= 30.5,", "line 6.*named 'heet'. Did you mean 'heat'"),
        ("alarm: 3", "alarn: 3", r"votes\.alarn\): no feature or table .* mean 'alarm'"),
        ("!= idle", "!= idel", "unknown category 'idel'. Did you mean 'idle'"),
        ("!= idle", ">= idle", "compare it with == or !="),
        (">= 30.5", ">= 300", "s10.2, which cannot hold 300"),
        (">= 30.5", ">= 30;5", "'30;5' is not a number"),
        ("level.1", "level.2", "has bits 0 to 1, and no bit 2"),
        ("[-2, 0, 1, 3]", "[-2, 0, 1]", "line 7.*2 address bits need 4 entries, not 3"),
        ("[-2, 0, 1, 3]", "[-2, 0, 1, 4]", "s3 cannot hold; give the format s4"),
        ("0b1000", "0b10000", "line 6.*more entries than addresses"),
        ("0b1000", "0110", "line 6.*valid integer"),
        ("init: 0b1000", "ones: [4]", "reach no address 4"),
        ("init: 0b1000", "ones: [1], init: 2", "exactly one of"),
        ("inputs: [level]", "inputs: [risk.0, level.0]", "loop: risk -> risk"),
        ("level: u2", "level: f32", "can only be compared"),
        ("level: u2", "level: int", r"line 3 \(features.level\): 'int' is not a port format"),
        ("level: u2", "level: u2\n  risk: u1", "a table has the same name"),
        ("alarm: 3", "alarm: 0.5", "valid integer"),
        ("classes:", "outputs: [alarm]\nclasses:", "either `outputs`"),
    ],
)
def test_a_slip_in_yaml_is_named_by_its_line(load, old, new, message):
    assert old in VOTE
    with pytest.raises(InputError, match=message):
        load(VOTE.replace(old, new, 1))


def multi_bit_arrays():
    rng = np.random.default_rng(0)
    return {
        "features": 5,
        "input_format": "s3",
        "wiring0": np.asfortranarray(rng.integers(5, size=(6, 2))),
        "tables0": np.asfortranarray(rng.integers(4, size=(6, 64))),
        "format0": "u2",
        "wiring1": rng.integers(6, size=(4, 3)).astype(float),
        "tables1": rng.integers(-4, 4, size=(4, 64)).astype(">i2"),
        "format1": "s3",
    }


def test_layers_of_multi_bit_tables(load):
    arrays, rows = multi_bit_arrays(), np.random.default_rng(1).integers(-4, 4, size=(300, 5))
    hidden = arrays["tables0"][range(6), (rows[:, arrays["wiring0"]] & 7) @ [1, 8]]
    words = arrays["tables1"][range(4), hidden[:, arrays["wiring1"].astype(int)] @ [1, 4, 16]]
    assert np.array_equal(load(arrays).predict(rows).reshape(-1, 4, 3) @ [1, 2, -4], words)
    assert np.array_equal(load(arrays | {"classes": 2}).scores(rows), group_sums(words, 2))
    weights = np.array([[1, -2, 0, 3], [0, 5, 1, -1], [0, 0, 0, 0]])
    model = load(arrays | {"classes": ["a", "b", "c"], "weights": weights, "bias": [1, 0, -2]})
    assert model.classes == ("a", "b", "c")
    assert np.array_equal(model.scores(rows), words @ weights.T + [1, 0, -2])


def test_thresholds_in_an_npz_file_are_reached_not_passed(load):
    arrays = {"features": ["p", "q"], "thresholds": [[0.1, 0.7], [1, 2]]}
    model = load(arrays | {"wiring0": [[0], [1], [2], [3]], "tables0": [[False, True]] * 4})
    assert model.encoder.names == ("p", "q")
    assert model.predict([[0.7, 1], [0.1, 0.9]]).tolist() == [[1, 1, 1, 0], [1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wieghts": [1]}, "unknown array 'wieghts'. Did you mean 'weights'"),
        ({"tables3": [1]}, "unknown array 'tables3'"),
        ({"features": None}, "`features` is missing"),
        ({"features": 2**40}, "features are past the limit"),
        ({"features": 4}, "tables0 reads input 4, but has inputs 0 to 3"),
        ({"wiring1": None}, "wiring1 is missing"),
        ({"wiring0": np.full((6, 2), 0.5)}, "wiring0 must hold whole numbers"),
        ({"format1": None}, "u1 cannot hold; give the format s3"),
        ({"input_format": "u2"}, r"need entries of shape \(6, 16\), not \(6, 64\)"),
        ({"input_format": "u20"}, "40 address bits of a table in tables0 are past the limit"),
        ({"bias": [1]}, "`classes` is missing"),
        ({"classes": 2, "weights": np.ones((4, 2))}, "weights must be classes x tables"),
    ],
)
def test_a_slip_in_an_npz_file_is_named(load, changes, message):
    arrays = {k: v for k, v in (multi_bit_arrays() | changes).items() if v is not None}
    with pytest.raises(InputError, match=message):
        load(arrays)


def test_the_thesis_puts_the_highest_address_bit_first(load, tmp_path):
    bits = bit_rows(11)
    hidden = look_up(bits, THESIS["cols0"], THESIS["lut0"], first_is_lowest=False)
    expected = look_up(hidden, THESIS["cols1"][None], THESIS["lut1"][None], False)[:, 0]
    with pytest.raises(InputError, match="give --features N"):
        load(THESIS)
    lists = {f"{name}_arr_": [THESIS[f"{name}0"], THESIS[f"{name}1"]] for name in ("cols", "lut")}
    (tmp_path / "lut.pkl").write_bytes(dumps(Instance("lut.Lut", lists)))
    pickled = load_model(tmp_path / "lut.pkl", features=11)
    for model in (load(THESIS, features=11), load(THESIS | {"x": bits}), pickled):
        assert np.array_equal(model.predict(bits), expected)
