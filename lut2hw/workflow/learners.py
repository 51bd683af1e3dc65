"""The learners by name. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lut2hw.errors import InputError, suggest

if TYPE_CHECKING:
    from lut2hw.learn.base import Learner

LEARNERS = {
    "lut-network": "lut2hw.learn.lut_network:LutNetworkLearner",
    "lut-ensemble": "lut2hw.learn.lut_ensemble:LutEnsembleLearner",
    "wisard": "lut2hw.learn.wisard:WisardLearner",
    "gradient": "lut2hw.learn.gradient.classifier:GradientLearner",
    "aig": "lut2hw.learn.aig:AigLearner",
    "auto": "lut2hw.workflow.auto.learner:AutoLearner",
}


def learner_class(kind: str) -> "type[Learner]":
    """The learner that `lut2hw train KIND` uses."""
    if kind not in LEARNERS:
        raise InputError(f"unknown learner {kind!r}. {suggest(kind, LEARNERS)}")
    return resolve_name(LEARNERS[kind])
