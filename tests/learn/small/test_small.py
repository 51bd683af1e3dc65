import numpy as np
import pytest
from sklearn.datasets import load_wine, make_circles
from sklearn.tree import DecisionTreeClassifier

from lut2hw.learn.encoding import fit_encoder
from lut2hw.learn.small.additive import additive_models
from lut2hw.learn.small.coded import Coded, round_cuts
from lut2hw.learn.small.teacher import Teacher, _commonest
from lut2hw.learn.small.tree import trees
from lut2hw.model import Op, Table, as_table


def coded(rows, labels, **options):
    table = as_table(rows)
    encoder = fit_encoder(table, **options)
    classes, labels = np.unique(labels, return_inverse=True)
    return Coded(encoder, encoder.quantise(table), labels, tuple(classes.tolist()))


@pytest.mark.parametrize(
    ("codes", "count", "cuts"),
    [
        (np.arange(256), 3, [64, 128, 192]),
        (np.arange(-100, 130), 1, [0]),
        (np.array([-7, -7, -3, 5, 6, 200]), 9, [-4, 0, 6, 128]),
        (np.full(5, 9), 3, []),
        (np.array([2**62 + 1, 2**62 + 2**40]), 1, [2**62 + 2**40]),
    ],
)
def test_round_cuts(codes, count, cuts):
    assert round_cuts(codes, count) == cuts


def test_each_tree_answers_as_one_grown_to_its_size():
    rng = np.random.default_rng(0)
    values = rng.integers(16, size=(3000, 4))
    labels = (values @ [3, 2, 1, 0] + rng.integers(8, size=3000)) // 21
    rows = coded(values, labels)
    grown = list(trees(rows, rows.round_encoder(15), 12))
    assert [leaves for leaves, _ in grown] == list(range(2, 13))
    for leaves, model in grown:
        peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=0)
        assert np.array_equal(model.predict(values), peer.fit(values, labels).predict(values))


@pytest.mark.parametrize("offset", [0, -40, 5000])
def test_an_additive_model_finds_a_slanted_line_from_port_bits(offset):
    values = np.random.default_rng(0).integers(40, size=(2000, 3)) + offset
    rows = coded(values, values[:, 0] - values[:, 1] > 3)
    models = list(additive_models(rows, 6, 14))
    best = max((model for _, model in models), key=rows.accuracy)
    assert rows.accuracy(best) > 0.98 and np.all(best.encoder.op == Op.BIT)
    assert all(model.logic.n_nodes == bits <= 14 for bits, model in models)


@pytest.mark.parametrize("inputs", [None, "f32"])
def test_an_additive_model_reads_categories_and_long_tails(inputs):
    rng = np.random.default_rng(0)
    size, colour = np.exp(rng.normal(0, 4, 2000)), rng.choice(["red", "green", "blue"], 2000)
    labels = np.log(size) + 6 * (colour == "green") > 2
    rows = coded(Table((size, colour)), labels, inputs=inputs)
    assert max(rows.accuracy(model) for _, model in additive_models(rows, 6, 20)) > 0.9


def test_the_teacher_follows_the_shape_of_the_classes():
    rows = coded(*make_circles(150, noise=0.08, factor=0.5, random_state=0))
    teacher = Teacher.of(rows, np.random.default_rng(0))
    made = teacher.made_up(3000, np.random.default_rng(0))
    x, y = (f.format.values(made.codes[:, i]) for i, f in enumerate(rows.encoder.features))
    assert teacher.name.startswith("SVM") and teacher.accuracy > 0.97
    assert np.mean((np.hypot(x, y) < 0.75) == made.labels) > 0.97
    assert len(np.unique(made.codes, axis=0)) > 10 * len(rows)


def test_a_long_tail_misleads_neither_the_teacher_nor_the_made_up_rows():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 3, (400, 2))
    rows = coded(np.exp(logs), logs.sum(axis=1) > 0, inputs="f32")
    teacher = Teacher.of(rows, rng)
    made = teacher.made_up(2000, rng)
    values = rows.encoder.features[0].format.values(made.codes)
    assert teacher.accuracy > 0.97 and values.min() > 0
    assert np.mean((values.prod(axis=1) > 1) == made.labels) > 0.97


def test_teachers_vote_only_on_very_few_rows():
    rng = np.random.default_rng(0)
    few, more = (coded(*make_circles(count, noise=0.2, random_state=0)) for count in (60, 400))
    assert [len(Teacher.of(rows, rng).voters) for rows in (few, more)] == [5, 1]
    answers = np.array([[0, 0, 2], [1, 1, 0], [1, 2, 1], [2, 2, 3], [1, 0, 4]])
    assert _commonest(list(answers)).tolist() == [1, 0, 2]


def test_the_teachers_accuracy_is_of_rows_it_has_not_seen():
    values, labels = load_wine(return_X_y=True)
    rng = np.random.default_rng(0)
    assert Teacher.of(coded(values, rng.permutation(labels)), rng).accuracy < 0.5
