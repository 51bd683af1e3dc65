"""Chooses the trials to run: every combination, or those that Optuna expects to gain the most."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from lut2hw.workflow.sweep.trial import Trial

Options = dict[str, Any]
Grid = dict[str, list[Any]]
"""For each key of a `train` section, the values to try."""

# The number of a grid, and then an index for each of its keys.
_Point = tuple[int, ...]

# Rounds depend on neither the workers nor the number of trials, so a sweep can always be replayed.
_RANDOM_TRIALS, _SMALLEST_ROUND, _GROWTH = 8, 4, 0.25


def count_combinations(grids: list[Grid]) -> int:
    """How many trials the grids hold."""
    return sum(math.prod(map(len, grid.values())) for grid in grids)


def combinations(grids: list[Grid]) -> list[Options]:
    """All the trials that the grids hold."""
    return [dict(zip(g, values, strict=True)) for g in grids for values in product(*g.values())]


def search(
    grids: list[Grid], most: int | None, seed: int, run: Callable[[list[Options]], list[Trial]]
) -> None:
    """Have `run` try all combinations or, in rounds, the `most` that are likeliest on the front."""
    if most is None or most >= count_combinations(grids):
        run(combinations(grids))
        return
    adviser, draws, tried = _Adviser(grids, seed), _random_points(grids, seed), set[_Point]()
    while len(tried) < most:
        size = max(_SMALLEST_ROUND, int(_GROWTH * len(tried))) if tried else _RANDOM_TRIALS
        points: list[_Point] = []
        for _ in range(min(size, most - len(tried))):
            point = adviser.propose() if len(tried) >= _RANDOM_TRIALS else next(draws)
            while point in tried:
                point = next(draws)
            tried.add(point)
            points.append(point)
        trials = run([_options_at(grids, point) for point in points])
        for point, trial in zip(points, trials, strict=True):
            adviser.learn(point, trial)


def _options_at(grids: list[Grid], point: _Point) -> Options:
    places = zip(grids[point[0]].items(), point[1:], strict=True)
    return {key: values[index] for (key, values), index in places}


def _random_points(grids: list[Grid], seed: int) -> Iterator[_Point]:
    rng, total = np.random.default_rng(seed), count_combinations(grids)
    shares = [count_combinations([grid]) / total for grid in grids]
    while True:
        number = int(rng.choice(len(grids), p=shares))
        yield number, *(int(rng.integers(len(values))) for values in grids[number].values())


class _Adviser:
    """Optuna's tree-structured Parzen estimator. Neighbours in a list are taken to be alike."""

    def __init__(self, grids: list[Grid], seed: int) -> None:
        import optuna
        from optuna.distributions import CategoricalDistribution, IntDistribution

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=1)
        self._study = optuna.create_study(directions=["minimize", "maximize"], sampler=sampler)
        self._which = CategoricalDistribution(range(len(grids)))
        self._ranges = [
            {f"{n}.{key}": IntDistribution(0, len(values) - 1) for key, values in grid.items()}
            for n, grid in enumerate(grids)
        ]

    def propose(self) -> _Point:
        """A promising point, which may have been tried."""
        from optuna.trial import TrialState

        asked = self._study.ask({"grid": self._which})
        number = asked.params["grid"]
        indices = [asked.suggest_int(name, 0, r.high) for name, r in self._ranges[number].items()]
        # Results come in through `learn`, as those of the random points do.
        self._study.tell(asked, state=TrialState.FAIL)
        return number, *indices

    def learn(self, point: _Point, trial: Trial) -> None:
        """Take in a result. A failed trial has none."""
        from optuna.trial import create_trial

        if trial.luts is not None and trial.accuracy is not None:
            ranges: dict[str, Any] = {"grid": self._which, **self._ranges[point[0]]}
            params = dict(zip(ranges, point, strict=True))
            values = [math.log1p(trial.luts), trial.accuracy]
            self._study.add_trial(create_trial(params=params, distributions=ranges, values=values))
