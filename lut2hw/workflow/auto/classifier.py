"""`train auto` as a scikit-learn classifier."""

from lut2hw.learn.estimators import Estimator
from lut2hw.workflow.auto.learner import AutoLearner


class AutoClassifier(Estimator, AutoLearner):
    __doc__ = AutoLearner.__doc__
