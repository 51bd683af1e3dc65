import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.utils.estimator_checks import check_estimator

from lut2hw import GradientClassifier, InputError, Model
from lut2hw.compiler import TARGETS, compile_model
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient import training, wired

DIGITS = load_digits()


def strokes(rows, seed=0):
    """16 x 16 images of one short stroke anywhere: across (0) or down (1)."""
    rng = np.random.default_rng(seed)
    images, labels = np.zeros((rows, 16, 16), np.uint8), rng.integers(2, size=rows)
    for image, down, (a, b) in zip(images, labels, rng.integers(10, size=(rows, 2)), strict=True):
        (image.T if down else image)[a + 3, b : b + 7] = 255
    return images, labels


def tables_in(model, layer):
    logic = model.logic
    return sum(logic.layer_names[index] == layer for index in logic.layer)


def test_it_is_a_scikit_learn_estimator():
    check_estimator(GradientClassifier(epochs=60, tables=24))


def test_wiring_finds_the_few_bits_that_matter():
    rows = np.random.default_rng(0).integers(2, size=(4000, 300))
    labels = rows[:, [7, 150, 299]].sum(axis=1) >= 2
    learner = GradientClassifier(tables=8, epochs=100).fit(rows[:3000], labels[:3000])
    assert learner.score(rows[3000:], labels[3000:]) == 1


def test_as_many_pins_as_bits_read_them_all():
    rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert "".join(GradientClassifier().fit(rows, list("abba")).predict(rows)) == "abba"


@pytest.mark.parametrize("arity", range(1, 7))
def test_the_saved_model_scores_as_training_did(arity, monkeypatch, tmp_path):
    made = []
    monkeypatch.setattr(
        training, "WiredTables", lambda *args: made.append(wired.WiredTables(*args)) or made[0]
    )
    images, labels = DIGITS.images[:128], DIGITS.target[:128]
    learner = GradientClassifier(tables=43, arity=arity, epochs=150, input_luts=80)
    learner.fit(images, labels).model_.save(tmp_path / "m.lut2hw")
    saved = Model.load(tmp_path / "m.lut2hw")

    class Unshuffled:
        lesson = made[0]._feed.lesson

        def fill(self, block, bits):
            encoder = made[0]._examples.encoder
            block[bits] = Examples(encoder, planes, labels, ()).bits().T[bits]
            return labels.astype(np.uint32)

    planes = made[0]._examples.planes
    made[0]._feed = Unshuffled()
    made[0]._learn_block(1.0)
    assert np.array_equal(made[0]._scores.T, saved.scores(images))
    assert set(saved.logic.arity) == {arity}
    assert len(np.unique(saved.logic.fanin)) == saved.logic.n_signals - 43


def test_the_seed_decides_the_model():
    first, again, other = (
        GradientClassifier(tables=20, epochs=20, random_state=seed).fit(*strokes(500)).model_.logic
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first.words, again.words) and np.array_equal(first.fanin, again.fanin)
    assert not np.array_equal(first.words, other.words)


@pytest.mark.parametrize("background", [0, 255])
def test_runs_find_strokes_on_either_background(background):
    (images, labels), (unseen, answers) = strokes(3000), strokes(1000, 1)
    plain, pooled = (
        GradientClassifier(tables=6, epochs=150, input_luts=luts, edges=False, augment=0).fit(
            images ^ background, labels
        )
        for luts in (0, 20)
    )
    assert (tables_in(plain.model_, "runs"), tables_in(pooled.model_, "runs") > 0) == (0, True)
    errors = [1 - learner.score(unseen ^ background, answers) for learner in (plain, pooled)]
    assert errors[1] < errors[0] - 0.1


def test_edges_see_a_slope_at_any_brightness():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=2000)
    ramps = np.where(labels[:, None], np.arange(8), np.arange(8)[::-1])[:, None].repeat(8, axis=1)
    images = (rng.integers(200, size=(2000, 1, 1)) + 8 * ramps).astype(np.uint8)
    options = {"tables": 8, "epochs": 100, "bits_per_feature": 1, "input_luts": 30}
    edged = GradientClassifier(**options).fit(images, labels)
    assert edged.score(images, labels) > 0.95
    for blind in ({"edges": False}, {"threshold": 128}):
        learner = GradientClassifier(**options, **blind).fit(images, labels)
        assert tables_in(learner.model_, "edges") == 0
        assert learner.score(images, labels) < 0.8


@pytest.mark.parametrize("epochs", [1, 100])
def test_thresholds_keep_to_their_budget(epochs):
    rows, labels = make_classification(2000, 30, n_informative=3, random_state=0)
    free, tight = (
        GradientClassifier(tables=40, epochs=epochs, input_luts=luts).fit(rows, labels)
        for luts in (None, 20)
    )
    luts = [compile_model(m.model_, TARGETS["xilinx"]).estimate() for m in (free, tight)]
    assert luts[1]["encoder_luts"] <= 20 < luts[0]["encoder_luts"]
    assert epochs == 1 or tight.score(rows, labels) > 0.85


def test_distortions_help_with_few_images():
    (images, labels), unseen = strokes(40), strokes(1000, 1)
    plain, distorted = (
        GradientClassifier(epochs=1000, augment=strength).fit(images, labels).score(*unseen)
        for strength in (0, 4)
    )
    assert distorted > plain + 0.05


@pytest.mark.parametrize("target", TARGETS)
def test_tables_runs_and_edges_each_fill_one_lut_of_the_target(target):
    learner = GradientClassifier(tables=20, epochs=20, input_luts=40, target=target)
    logic = learner.fit(DIGITS.images, DIGITS.target).model_.logic
    assert set(logic.arity) == {TARGETS[target].lut_inputs} and logic.n_nodes > 20


def test_wider_tables_still_read_runs_and_edges_of_one_lut():
    learner = GradientClassifier(tables=20, epochs=20, input_luts=40, target="ice40", arity=6)
    arity = learner.fit(DIGITS.images, DIGITS.target).model_.logic.arity
    assert (set(arity[:-20]), set(arity[-20:])) == ({4}, {6})


def test_the_temperature_rises_on_noisy_labels():
    rows, labels = make_classification(20_000, 20, n_informative=8, flip_y=0.6, random_state=0)
    adapting, fixed = (
        GradientClassifier(tables=60, epochs=20, temperature=temperature)
        .fit(rows[:10_000], labels[:10_000])
        .score(rows[10_000:], labels[10_000:])
        for temperature in (None, 0.3 * 30**0.5)
    )
    assert adapting > fixed + 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tables": 9}, "10 classes need a table each"),
        ({"tables": 10**9}, "past the limit of 200,000"),
        ({"arity": 7}, "arity cannot be 7"),
        ({"augment": 1}, "augment and mirror need images"),
        ({"mirror": True}, "augment and mirror need images"),
        ({"class_weight": {11: 2}}, "class_weight names 11, which is no class"),
        ({"class_weight": "1=0"}, "class_weight cannot be"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        GradientClassifier(**options).fit(DIGITS.data, DIGITS.target)
