"""The learners as scikit-learn classifiers.

Importing scikit-learn takes longer than most training, so the commands use the bare learners.
"""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lut2hw.errors import InputError
from lut2hw.learn.aig import AigLearner
from lut2hw.learn.base import Learner
from lut2hw.learn.encoding import refuse_non_finite
from lut2hw.learn.gradient.classifier import GradientLearner
from lut2hw.learn.labels import binarise
from lut2hw.learn.lut_ensemble import LutEnsembleLearner
from lut2hw.learn.lut_network import LutNetworkLearner
from lut2hw.learn.wisard import WisardLearner
from lut2hw.model import Table, as_table


class Estimator(ClassifierMixin, BaseEstimator, Learner):
    """What scikit-learn asks of a classifier, besides `fit`."""

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row, as the hardware gives it; 0 or 1 if `positive` is set."""
        table = self._table(X)
        return self.model_.predict(table).astype(self.classes_.dtype, copy=False)

    def decision_function(self, X: Any) -> np.ndarray:
        """The class scores (rows x classes) or, for two classes, the second less the first."""
        table = self._table(X)
        scores = self.model_.scores(table)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted right. `y` holds labels as `fit` took them."""
        from sklearn.metrics import accuracy_score  # Slow to import, and `fit` does without.

        predicted = self.predict(X)
        labels = self._labels(y, len(predicted))
        if self.model_.positive is not None:
            labels = binarise(labels, self.model_.positive)
        return float(accuracy_score(labels, predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.three_d_array = True
        return tags

    def _table(self, X: Any) -> Table:
        check_is_fitted(self)
        table = as_table(X)
        by_name = table.names is not None and self.model_.encoder.named
        if not by_name and table.width != self.n_features_in_:
            raise InputError(
                f"X has {table.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        table = self.model_.encoder.match(table)
        features = self.model_.encoder.features
        refuse_non_finite(
            table.columns([i for i, f in enumerate(features) if f.categories is None])
        )
        return table


class LutNetworkClassifier(Estimator, LutNetworkLearner):
    __doc__ = LutNetworkLearner.__doc__


class LutEnsembleClassifier(Estimator, LutEnsembleLearner):
    __doc__ = LutEnsembleLearner.__doc__


class WisardClassifier(Estimator, WisardLearner):
    __doc__ = WisardLearner.__doc__


class GradientClassifier(Estimator, GradientLearner):
    __doc__ = GradientLearner.__doc__


class AigClassifier(Estimator, AigLearner):
    __doc__ = AigLearner.__doc__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.method == "greedy"
        return tags
