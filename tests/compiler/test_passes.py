"""The compiler never changes a prediction, and meets what its options ask."""

from dataclasses import replace

import numpy as np
import pytest

from lut2hw.compiler import TARGETS, compile_model
from lut2hw.compiler.cells import Lut
from lut2hw.errors import InputError
from lut2hw.model import Bits, Encoder, Feature, LogicBuilder, Model, Op, PortFormat, Vote
from tests.compiler.netlists import answers, every_input, number, run
from tests.random_models import dense_vote_model, random_codes, random_model

each_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
GENERIC = TARGETS["generic"]


def luts(model, target=GENERIC, **options):
    return compile_model(model, target, **options).estimate()["luts"]


def circuit(n_inputs, tables, outputs=None):
    builder = LogicBuilder(n_inputs)
    made = [builder.add_table(fanin, table) for fanin, table in tables]
    return Model(Encoder.of_bits(n_inputs), builder.build(outputs or made), Bits())


def voting(weights, bias=0):
    count = np.shape(weights)[1]
    logic = LogicBuilder(count).build(np.arange(count))
    return Model(Encoder.of_bits(count), logic, Vote.of_matrix(range(len(weights)), weights, bias))


@pytest.mark.parametrize("seed", range(30))
def test_random_models_keep_their_answers(seed):
    target = [*TARGETS.values()][seed % len(TARGETS)]
    # ABC is slow on wide tables that are cut into 4-input LUTs.
    model = random_model(seed, size=1 + seed % (target.lut_inputs // 2))
    netlist, codes = compile_model(model, target), random_codes(model.encoder, 200, seed)
    np.testing.assert_array_equal(answers(netlist, model, codes), model.answers_for_codes(codes))
    tables = [cell for cell in netlist.cells if isinstance(cell.kind, Lut)]
    assert all(len(cell.inputs) <= target.wide_inputs for cell in tables)


@each_target
@pytest.mark.parametrize("classes", [1, 2, 7])
def test_exact_scores_are_the_models(target, classes):
    model = random_model(classes, classes)
    netlist, codes = compile_model(model, target, scores=True), random_codes(model.encoder, 100)
    bits = run(netlist.cells, model.encoder.port_bits(codes), netlist.score_bits).T
    fields = netlist.describe()["scores"]["classes"]
    scores = [number(bits[f["start"] : f["start"] + f["bits"]]) + f["offset"] for f in fields]
    np.testing.assert_array_equal(np.transpose(scores), model.scores_for_codes(codes))


@each_target
@pytest.mark.parametrize("classes", [2, 3, 5, 257])
def test_the_lowest_class_wins_every_tie(target, classes):
    model = voting(np.random.default_rng(classes).integers(-1, 2, size=(classes, 7)))
    codes = every_input(7).astype(model.encoder.code_type)
    found = answers(compile_model(model, target), model, codes)
    np.testing.assert_array_equal(found, model.scores_for_codes(codes).argmax(axis=1))


@each_target
@pytest.mark.parametrize("arity", [7, 9])
def test_wide_tables_hold_at_every_address(target, arity):
    rng, builder = np.random.default_rng(arity), LogicBuilder(arity)
    entries = rng.random((3, 1 << arity)) < [[0.02], [0.5], [0.99]]
    outputs = builder.add_layer(np.tile(np.arange(arity), (3, 1)), entries)
    netlist = compile_model(Model(Encoder.of_bits(arity), builder.build(outputs), Bits()), target)
    np.testing.assert_array_equal(
        run(netlist.cells, every_input(arity), netlist.outputs), entries.T
    )


def test_equal_opposite_and_dead_tables_cost_nothing():
    rng = np.random.default_rng(0)
    table, other = (int.from_bytes(rng.bytes(8)) for _ in range(2))
    six = list(range(6))
    tables = [(six, table), (six, table), (six, table ^ (2**64 - 1)), (six, other)]
    assert luts(circuit(8, [*tables, ([8, 6], 0b1000), ([9, 10, 7], 0x96)], [12, 13])) == 3


def test_small_gates_merge_into_one_lut():
    chain = [([0, 1], 0b0110), *(([4 + step, step], 0b1000 >> step % 3) for step in range(2, 6))]
    assert luts(circuit(6, chain, [10])) == 1


def test_thermometer_bits_imply_one_another():
    limits = np.array([37, 101])
    feature = (Feature("x", PortFormat.parse("u12")),)
    encoder = Encoder(feature, np.zeros(2, int), np.full(2, Op.AT_LEAST), limits, named=True)

    def cost(table):
        builder = LogicBuilder(2)
        return luts(Model(encoder, builder.build([builder.add_table([0, 1], table)]), Bits()))

    assert cost(0b0100) == 0
    assert cost(0b1000) == cost(0b1100) > 0


def test_a_wide_table_of_thresholds_pays_only_for_the_addresses_that_occur():
    rng, builder = np.random.default_rng(0), LogicBuilder(8)
    logic = builder.build([builder.add_table(range(8), int.from_bytes(rng.bytes(32)))])
    features = tuple(Feature(name, PortFormat.parse("u8")) for name in "xy")
    limits = rng.choice(np.arange(1, 256, 2), 8, replace=False)
    encoder = Encoder(features, np.arange(8) % 2, np.full(8, Op.AT_LEAST), limits, named=True)
    related, free = (
        compile_model(Model(one, logic, Bits()), TARGETS["ice40"]).estimate()
        for one in (encoder, Encoder.of_bits(8))
    )
    assert related["tables_luts"] < 0.6 * free["tables_luts"]
    assert related["encoder_luts"] >= 16


def test_a_decoder_decodes_only_the_bits_that_its_last_luts_have_no_room_for():
    builder = LogicBuilder(8)
    lines = [[2 * pair, 2 * pair + 1] for pair in range(4)]
    lines = [[builder.add_table(pins, 1 << value) for value in range(4)] for pins in lines]
    while len(lines) > 1:
        lines = [*lines[2:], [builder.add_table([a, b], 8) for a in lines[0] for b in lines[1]]]
    assert luts(Model(Encoder.of_bits(8), builder.build(lines[0]), Bits())) <= 256 + 8


def test_tables_of_different_depths_share_a_lut():
    wide = int.from_bytes(np.random.default_rng(0).bytes(8))
    model = circuit(9, [(range(6), wide), ([9, 6], 0b0110), ([7, 8], 0b1000)])
    assert luts(model, TARGETS["xilinx"]) == 2


def test_votes_common_to_all_classes_are_not_added():
    own = np.kron(np.eye(3, dtype=int), np.ones(20, int))
    assert luts(voting(np.hstack([own, np.full((3, 50), 5)]))) == luts(voting(own))


def test_two_classes_need_one_sum():
    opposed = voting([[1, -1] * 50, [-1, 1] * 50])
    assert luts(opposed) < 0.6 * luts(opposed, scores=True)


@pytest.mark.parametrize(("name", "per_bit"), [("xilinx", 0.7), ("generic", 1.05), ("ice40", 1.8)])
def test_a_count_of_bits_is_cheap(name, per_bit):
    assert luts(voting(np.ones((1, 300), int)), TARGETS[name], scores=True) <= 300 * per_bit


@pytest.mark.parametrize("stages", [0, 1, 2, 5, 40])
def test_every_cell_comes_after_those_that_it_reads(stages):
    netlist = compile_model(dense_vote_model(0, 50, 4, 30), GENERIC, stages=stages)
    assert netlist.latency == stages
    assert max(netlist.stage) < max(1, stages)
    for cell, stage in zip(netlist.cells, netlist.stage, strict=True):
        assert all(netlist.first_stage[net] <= stage for net in cell.inputs)


@each_target
def test_fmax_takes_the_fewest_stages_that_reach_it(target):
    model = dense_vote_model(1, 50, 4, 30, arity=4)
    wanted = 0.8 * compile_model(model, target).estimate()["fmax_mhz"]
    netlist = compile_model(model, target, fmax=wanted)
    assert 1e6 / netlist.period >= wanted
    assert 1e6 / compile_model(model, target, stages=netlist.latency - 1).period < wanted


def test_a_register_stands_where_the_circuit_is_narrow():
    model = dense_vote_model(2, 400, 2, 100)
    assert compile_model(model, GENERIC, stages=2).estimate()["flip_flops"] < 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stages": -1}, "whole number from 0"),
        ({"stages": 1.5}, "whole number from 0"),
        ({"stages": 2, "fmax": 100}, "either stages or fmax"),
        ({"fmax": float("nan")}, "positive number"),
        ({"fmax": 5000}, r"out of reach on generic.*gives this circuit \d+ MHz"),
        ({"scores": True}, "no scores"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        compile_model(replace(random_model(3, 2), head=Bits()), GENERIC, **options)
