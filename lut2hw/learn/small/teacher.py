"""Turns a few rows into many: a model that is free of any budget labels rows made up near them.

A circuit that learns from those takes on the teacher's smooth boundaries. Fresh ones also tell two
circuits apart far more surely than a few dozen held-out rows could.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from lut2hw import progress
from lut2hw.learn.small.coded import Coded
from lut2hw.model import PortFormat

_FOLDS = 5
# Folds are judged, in new shuffles if need be, until they have held this many rows.
_JUDGED_ROWS = 600
# On so few rows the winner is mostly luck, and a vote of the best does better.
_MOST_ROWS_TO_VOTE, _VOTERS = 300, 5
_MOST_DISCRIMINANT_COLUMNS = 200
_NEIGHBOURS = 5
_FOREST = 60
# A feature has a long tail if its standard deviation is this many times its middle half's width.
_LONG_TAIL = 2
_BATCH_ROWS = 8_192


@dataclass(frozen=True, eq=False)
class Teacher:
    """The best scikit-learn models on `rows`, and the cross-validated `accuracy` of their vote."""

    rows: Coded
    name: str
    accuracy: float
    voters: list[Any]

    @classmethod
    def of(cls, rows: Coded, rng: np.random.Generator) -> "Teacher":
        """Choose by cross-validation; of equals, the smoothest."""
        points, labels = _points(rows, rows.codes), rows.labels
        folds, named = list(_folds(labels, rng)), dict(_estimators(points, len(rows.classes), rng))
        truth, answers = np.concatenate([labels[held] for held in folds]), {}
        with warnings.catch_warnings(), progress.task("Teachers", len(named)) as advance:
            # An unconverged model, or one of many rare classes, is judged like any other.
            warnings.simplefilter("ignore")
            for name, estimator in named.items():
                parts = []
                for held in folds:
                    parts.append(estimator.fit(points[~held], labels[~held]).predict(points[held]))
                    advance(0)
                answers[name] = np.concatenate(parts)
                advance(1)
            ranked = sorted(named, key=lambda name: np.sum(answers[name] != truth))
            chosen = ranked[: _VOTERS if len(rows) <= _MOST_ROWS_TO_VOTE else 1]
            voters = [named[name].fit(points, labels) for name in chosen]
        accuracy = np.mean(_commonest([answers[name] for name in chosen]) == truth)
        others = f", voting with {len(chosen) - 1} others" * (len(chosen) > 1)
        return cls(rows, chosen[0] + others, float(accuracy), voters)

    def made_up(self, count: int, rng: np.random.Generator) -> Coded:
        """New rows, about as far from the real ones as those are from each other."""
        codes = _jittered(self.rows, count, rng)
        points, labels = _points(self.rows, codes), np.empty(count, self.rows.labels.dtype)
        with progress.task("Labelling", count) as advance:
            for start in range(0, count, _BATCH_ROWS):
                batch = slice(start, start + _BATCH_ROWS)
                labels[batch] = _commonest([voter.predict(points[batch]) for voter in self.voters])
                advance(len(labels[batch]))
        return replace(self.rows, codes=codes, labels=labels)


def can_teach(rows: Coded) -> bool:
    """Whether every fold is sure to leave two classes to learn from."""
    return int(np.sum(np.bincount(rows.labels) >= 2)) >= 2 and len(rows) > _NEIGHBOURS


def _commonest(answers: list[np.ndarray]) -> np.ndarray:
    """For each row the answer that most voters give; of equals, the earliest voter's."""
    given = np.array(answers)
    support = np.sum(given[:, None] == given, axis=1)
    return given[support.argmax(axis=0), np.arange(given.shape[1])]


def _estimators(
    points: np.ndarray, classes: int, rng: np.random.Generator
) -> Iterator[tuple[str, Any]]:
    (count, columns), seed = points.shape, int(rng.integers(1 << 31))
    # It needs more rows than classes, and its work grows as the cube of the columns.
    if count >= 2 * classes and columns <= _MOST_DISCRIMINANT_COLUMNS:
        yield "linear discriminant", LinearDiscriminantAnalysis("lsqr", shrinkage=0.02)
    for slack in (1, 30):
        yield f"logistic regression, C {slack}", LogisticRegression(C=slack, max_iter=200)
    for slack, sharpness in ((1, 0.5), (10, 0.1), (200, 0.2), (10, 1), (10, 3)):
        yield f"SVM, C {slack}, gamma {sharpness}/n", SVC(C=slack, gamma=sharpness / columns)
    yield "decision tree", DecisionTreeClassifier(min_impurity_decrease=2e-3, random_state=seed)
    yield "random forest", RandomForestClassifier(_FOREST, min_samples_leaf=2, random_state=seed)
    yield "extra trees", ExtraTreesClassifier(_FOREST, max_features=0.4, random_state=seed)


def _folds(labels: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Masks of the rows to hold out, each with its share of every class."""
    judged = 0
    for _ in range(2):
        fold = np.empty(len(labels), np.int64)
        fold[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % _FOLDS
        for number in range(_FOLDS):
            if judged < _JUDGED_ROWS:
                judged += int(np.sum(fold == number))
                yield fold == number


class _Axis(NamedTuple):
    """A numeric feature as distances are measured along it.

    A long tail would squeeze most rows into one point, so such a feature's `values` are moved to
    the `places` that their ranks have in a normal distribution. Other features stay as they are.
    """

    port: PortFormat
    values: np.ndarray | None = None
    places: np.ndarray = np.empty(0)

    @classmethod
    def of(cls, rows: Coded, index: int) -> "_Axis":
        axis = cls(rows.encoder.features[index].format)
        known = axis.place_of(rows.codes[:, index])
        middle = np.ptp(np.quantile(known, [0.25, 0.75]))
        if not 0 < _LONG_TAIL * middle < known.std():
            return axis
        values, counts = np.unique(known, return_counts=True)
        return cls(axis.port, values, ndtri((np.cumsum(counts) - counts / 2) / len(known)))

    def place_of(self, codes: np.ndarray) -> np.ndarray:
        numbers = self.port.values(codes).astype(np.float64)
        return numbers if self.values is None else np.interp(numbers, self.values, self.places)

    def code_at(self, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        numbers = places if self.values is None else np.interp(places, self.places, self.values)
        if self.port.kind != "f":
            # The port rounds down; this rounds at random, without bias.
            numbers = numbers + np.ldexp(rng.random(len(numbers)), -self.port.fraction)
        return self.port.quantise(numbers)


def _points(rows: Coded, codes: np.ndarray) -> np.ndarray:
    """Numbers on the scale that they have in `rows`, and a column for each category."""
    columns = []
    for index, feature in enumerate(rows.encoder.features):
        if feature.categories is None:
            axis = _Axis.of(rows, index)
            known = axis.place_of(rows.codes[:, index])
            # A feature that is nearly constant must not become huge in the few other rows.
            scale = max(known.std(), np.ptp(known) / 8) or 1
            columns.append((axis.place_of(codes[:, index]) - known.mean()) / scale)
        else:
            columns += [codes[:, index] == code for code in range(len(feature.categories) + 1)]
    return np.array(columns, np.float64).T


def _jittered(rows: Coded, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each moves towards a neighbour, and along the difference of two rows of its class.

    Such a difference keeps features together that move together.
    """
    points = _points(rows, rows.codes)
    distances, nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(points).kneighbors()
    source = rng.integers(len(rows), size=count)
    neighbour = nearest[source, rng.integers(_NEIGHBOURS, size=count)]
    by_class, sizes = np.argsort(rows.labels, kind="stable"), np.bincount(rows.labels)
    own = rows.labels[source]
    one, other = by_class[
        (np.cumsum(sizes) - sizes)[own] + rng.integers(sizes[own], size=(2, count))
    ]
    length = np.maximum(np.linalg.norm(points[one] - points[other], axis=1), 1e-9)
    along = np.minimum(distances[source, 0] / length, 1) * rng.uniform(0.3, 1.2, count)
    towards = rng.uniform(0, 0.5, count)
    codes = np.empty((count, rows.codes.shape[1]), rows.codes.dtype)
    for index, feature in enumerate(rows.encoder.features):
        if feature.categories is not None:
            donor = np.where(rng.random(count) < towards, neighbour, source)
            codes[:, index] = rows.codes[np.where(rng.random(count) < along / 2, one, donor), index]
            continue
        axis = _Axis.of(rows, index)
        x = axis.place_of(rows.codes[:, index])
        moved = x[source] + towards * (x[neighbour] - x[source]) + along * (x[one] - x[other])
        codes[:, index] = axis.code_at(moved, rng)
    return codes
