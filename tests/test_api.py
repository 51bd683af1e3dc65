import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import lut2hw
from lut2hw.model import Encoder, Feature, PortFormat


def test_every_public_name_can_be_imported():
    for name in lut2hw.__all__:
        assert getattr(lut2hw, name).__name__ == name


def test_a_model_may_be_given_as_its_file_or_its_estimator(tmp_path):
    rows = np.random.default_rng(0).integers(2, size=(40, 3))
    data, learner = (rows, rows[:, 0]), lut2hw.WisardClassifier(arity=2, tuples=2)
    model = learner.fit(*data).model_
    model.save(tmp_path / "m.lut2hw")
    for given in (learner, tmp_path / "m.lut2hw", str(tmp_path / "m.lut2hw")):
        assert lut2hw.describe(given).hash == model.hash
        assert lut2hw.evaluate(given, data) == lut2hw.evaluate(model, data)
        assert np.array_equal(lut2hw.predict(given, data), model.predict(rows))
    assert lut2hw.compile_project(learner, tmp_path / "out").manifest.model_hash == model.hash


@pytest.mark.parametrize("given", [lut2hw.WisardClassifier(), DecisionTreeClassifier(), None])
def test_what_is_no_model_is_refused(given):
    with pytest.raises(lut2hw.InputError, match="`fit` an estimator first"):
        lut2hw.describe(given)


def test_a_row_is_packed_with_feature_0_lowest():
    features = [Feature("a", PortFormat.parse("u3")), Feature("b", PortFormat.parse("s10.2"))]
    encoder = Encoder(tuple(features), [], [], [])
    assert encoder.pack([[5, -0.25], [99, 1]]) == [0x3FF << 3 | 5, 4 << 3 | 7]
