"""What a search keeps: its clock, and the models that fit."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lut2hw import progress
from lut2hw.compiler import TARGETS, Target, compile_model
from lut2hw.families import Family
from lut2hw.flow.synth import synthesize
from lut2hw.learn.small.coded import Coded
from lut2hw.model import Model
from lut2hw.workflow.compile import compile_project


class _OutOfTime(Exception):
    pass


@dataclass(eq=False)
class Candidate:
    """A model, how it was made, and its accuracy on the validation rows.

    `size` rises with the area, and is of its order. `luts` is None until the model is compiled.
    """

    model: Model
    learner: str
    size: int
    accuracy: float
    settings: dict[str, Any]
    luts: int | None = None
    encoder_luts: int = 0


@dataclass(eq=False)
class Search:
    """`deadline` is a time of `time.monotonic`, and `cut_short` says that it has cost some work."""

    family: Family
    max_luts: int
    deadline: float
    cut_short: bool = False
    compiled: list[Candidate] = field(default_factory=list)

    @property
    def target(self) -> Target:
        """What the compiler knows of the family."""
        return TARGETS[self.family]

    @property
    def best(self) -> Candidate:
        """The most accurate of those that fit; of equals, the smallest."""
        fitting = [one for one in self.compiled if (one.luts or 0) <= self.max_luts]
        return max(fitting, key=lambda one: (one.accuracy, -(one.luts or 0)))

    @property
    def seconds_left(self) -> float:
        """The time until the deadline."""
        return self.deadline - time.monotonic()

    def check_time(self, steps: int = 0) -> None:
        """Past the deadline, leave the enclosing `in_time`."""
        if self.seconds_left < 0:
            self.cut_short = True
            raise _OutOfTime

    @contextmanager
    def in_time(self, share: float = 1) -> Iterator[None]:
        """A block that is left at its first progress after this share of the time that is left."""

        @contextmanager
        def watch(description: str, total: int | None) -> Iterator[progress.Advance]:
            self.check_time()
            yield self.check_time

        deadline = self.deadline
        self.deadline -= (1 - share) * self.seconds_left
        try:
            with suppress(_OutOfTime), progress.listening(watch):
                yield
        finally:
            self.deadline = deadline

    def luts(self, candidate: Candidate) -> int:
        """Compile the candidate, once, which enters it in the search."""
        if candidate.luts is None:
            estimate = compile_model(candidate.model, self.target).estimate()
            candidate.luts, candidate.encoder_luts = estimate["luts"], estimate["encoder_luts"]
            self.compiled.append(candidate)
        return candidate.luts or 0

    def climb(self, candidates: Iterable[Candidate]) -> None:
        """Enter the best that fits of one learner's models, and compile as few as it takes."""
        ladder, reached = [], self.best.accuracy
        for candidate in sorted(candidates, key=lambda one: (one.size, -one.accuracy)):
            if candidate.accuracy > reached:
                ladder.append(candidate)
                reached = candidate.accuracy
        size = float(self.max_luts)
        while ladder:
            rung = int(np.argmin([abs(one.size - size) for one in ladder]))
            luts = self.luts(ladder[rung])
            size = ladder[rung].size * self.max_luts / max(luts, 1)
            ladder = ladder[rung + 1 :] if luts <= self.max_luts else ladder[:rung]

    def judged(
        self, models: Iterable[tuple[int, Model]], rows: Coded, learner: str, **settings: Any
    ) -> list[Candidate]:
        """The candidates of models that come with their sizes."""
        candidates = []
        for size, model in models:
            self.check_time()
            candidates.append(Candidate(model, learner, size, rows.accuracy(model), settings))
        return candidates


def counted_luts(model: Model, target: str) -> int:
    """What `lut2hw synth` counts in the project that `lut2hw compile` makes for this target."""
    with tempfile.TemporaryDirectory() as folder:
        return synthesize(compile_project(model, folder, target=target)).luts or 0
