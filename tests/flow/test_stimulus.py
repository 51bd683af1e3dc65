import numpy as np
import pytest

from lut2hw.flow.stimulus import count_ties, stimulus
from lut2hw.model import Bits, Encoder, Feature, LogicBuilder, Model, Op, PortFormat
from tests.random_models import dense_vote_model, random_model


@pytest.mark.parametrize("seed", range(30))
def test_rows_fit_the_port_and_meet_every_threshold_from_both_sides(seed):
    model = random_model(seed)
    encoder, codes = model.encoder, np.concatenate(list(stimulus(model).values()))
    assert np.array_equal(encoder.codes_of_port(encoder.port_bits(codes)), codes)
    for feature, op, constant in zip(encoder.feature, encoder.op, encoder.constant, strict=True):
        port, met = encoder.features[feature].format, set(codes[:, feature].tolist())
        beside = {Op.AT_LEAST: (-1, 0), Op.EQUAL: (-1, 0, 1), Op.BIT: ()}[op]
        edges = {int(constant) + step for step in beside}
        assert {code for code in edges if port.lowest <= code <= port.highest} <= met


def test_the_seed_decides_the_rows():
    model = dense_vote_model(0, 40, 3, 10)
    first, again, other = (stimulus(model, seed=seed) for seed in (1, 1, 2))
    assert all(np.array_equal(first[kind], again[kind]) for kind in first)
    assert not np.array_equal(first["random"], other["random"])


def test_few_input_bits_get_every_input():
    rows = stimulus(dense_vote_model(0, 7, 2, 3))
    assert list(rows) == ["exhaustive"]
    assert len(np.unique(rows["exhaustive"], axis=0)) == 128


def test_a_wide_threshold_is_approached_from_every_distance():
    features, constant = (Feature("x", PortFormat.parse("s32")),), -0x1234_5678
    encoder = Encoder(features, [0], [Op.AT_LEAST], [constant])
    near = stimulus(Model(encoder, LogicBuilder(1).build([0]), Bits()), 4000)["near"][:, 0]
    assert {(code ^ constant).bit_length() for code in near.tolist()} >= set(range(32))


def test_entries_that_chance_leaves_unread_are_read():
    model = dense_vote_model(0, 40, 2, 1, arity=8)
    rows, pins = stimulus(model), model.logic.inputs_of(0)

    def entries(*kinds):
        return len(np.unique(np.concatenate([rows[kind] for kind in kinds])[:, pins], axis=0))

    assert entries("random") < 230 and entries(*rows) >= 250 and len(rows["rare"]) < 250


def test_ties_are_found_where_chance_finds_few():
    model = dense_vote_model(0, 200, 2, 1000)
    rows = stimulus(model)
    scores = model.scores_for_codes(rows["ties"])
    assert count_ties(model, rows["ties"]) == np.sum(scores[:, 0] == scores[:, 1]) >= 60
    assert count_ties(model, rows["random"]) < 25


@pytest.mark.parametrize("op", [Op.AT_LEAST, Op.BIT])
def test_the_addresses_of_a_wide_sparse_table_are_hit(op):
    rng = np.random.default_rng(0)
    features = tuple(Feature(f"f{index}", PortFormat.parse("s8")) for index in range(40))
    encoder = Encoder(features, np.arange(40), np.full(40, op), rng.integers(8, size=40))
    builder = LogicBuilder(40)
    ram = builder.add_sparse(rng.permutation(40), rng.integers(1 << 40, size=5))
    model = Model(encoder, builder.build([ram]), Bits())
    rows = stimulus(model)
    assert model.answers_for_codes(rows["addresses"]).all()
    assert not model.answers_for_codes(rows["random"][:250]).any()
