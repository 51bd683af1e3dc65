"""The learners by name. Each is imported only when it is asked for, since that takes a second."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lut2hw.errors import InputError, suggest

if TYPE_CHECKING:
    from lut2hw.learn.base import Learner

LEARNERS = {
    "lut-network": "lut2hw.learn.lut_network:LutNetworkClassifier",
    "lut-ensemble": "lut2hw.learn.lut_ensemble:LutEnsembleClassifier",
    "wisard": "lut2hw.learn.wisard:WisardClassifier",
    "gradient": "lut2hw.learn.gradient.classifier:GradientClassifier",
    "aig": "lut2hw.learn.aig:AigClassifier",
    "auto": "lut2hw.workflow.auto.classifier:AutoClassifier",
}


def learner_class(kind: str) -> "type[Learner]":
    """The estimator that `lut2hw train KIND` uses."""
    if kind not in LEARNERS:
        raise InputError(f"unknown learner {kind!r}. {suggest(kind, LEARNERS)}")
    return resolve_name(LEARNERS[kind])
