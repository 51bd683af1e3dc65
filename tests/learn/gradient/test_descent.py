"""What the one training loop gives to all that descends."""

from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification

from lut2hw import InputError, evaluate, finetune, train
from lut2hw.learn.gradient.descent import descend


def tuned_wisard(data, **options):
    return finetune(train("wisard", data, arity=4, tuples=20), data, **options)


DESCENTS = {
    "wired": partial(train, "gradient", tables=100),
    "wisard": partial(train, "wisard", method="gradient", tuples=20),
    "finetune": tuned_wisard,
}


@pytest.mark.parametrize("name", ["wired", "finetune"])
def test_class_weights_raise_a_rare_class(name):
    rows, labels = make_classification(6000, 8, weights=[0.95], class_sep=0.6, random_state=0)
    recalls = [
        DESCENTS[name]((rows[:4000], labels[:4000]), epochs=4, class_weight=weights)
        .predict(rows[4000:])[labels[4000:] == 1]
        .mean()
        for weights in (None, "balanced", {1: 20}, "0=1, 1=20")
    ]
    assert min(recalls[1:]) > recalls[0] + 0.2
    assert recalls[2] == recalls[3]


@pytest.mark.parametrize("name", ["wired", "wisard"])
def test_patience_stops_early_and_judges_on_rows_that_did_not_teach(name):
    digits = load_digits(return_X_y=True)
    model = DESCENTS[name](digits, epochs=5000, patience=20, validation=0.2)
    assert model.origin["best_epoch"] <= model.origin["epochs"] < 500
    assert evaluate(model, digits).accuracy > model.origin["held_out_accuracy"] > 0.9
    with pytest.raises(InputError, match="patience needs held-out rows"):
        DESCENTS[name](digits, patience=3, validation=0)


def test_the_schedule_winds_down_and_the_last_of_the_best_epochs_is_kept():
    class Scripted:
        """Its "model" is the number of epochs run."""

        may_stop = True

        def __init__(self):
            self.spans = []

        def learn_epoch(self, start, end):
            self.spans.append((start, end))
            yield 1

        def rounded(self):
            return len(self.spans)

        def accuracy(self, epoch):
            return [0.5, 0.8, 0.7, 0.8, 0.6, 0.7][epoch - 1]

    tables = Scripted()
    assert descend(tables, 100, 2, tables, lambda rows: None) == (4, 4, 6, 0.8)
    starts, ends = np.array(tables.spans).T
    assert np.allclose(ends, [0.01, 0.02, 0.03, 0.04, 0.52, 1])
    assert np.array_equal(starts, [0, *ends[:-1]])
