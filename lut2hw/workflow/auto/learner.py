"""The learner behind `lut2hw train auto`."""

import time
import warnings
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from lut2hw.families import Family
from lut2hw.learn.base import Learner
from lut2hw.learn.examples import Examples
from lut2hw.model import Label, Model, Table


@dataclass(kw_only=True, eq=False, repr=False)
class AutoLearner(Learner):
    """Tries trees, additive models and voting tables, and keeps the most accurate that fits.

    After `fit`, `luts_` holds Yosys's count, and `validation_accuracy_` what the choice rested on.
    """

    kind = "auto"

    max_luts: Annotated[
        int, Field(description="The budget, with the encoder and the argmax.", ge=1, le=10_000_000)
    ] = 1000
    target: Annotated[
        Family, Field(description="The FPGA family; the budget holds when compiled for it.")
    ] = "xilinx"
    seconds: Annotated[
        float, Field(description="The time budget; more buys longer training.", ge=1, le=1e6)
    ] = 300
    validation: Annotated[
        float | None,
        Field(description="Share of the rows that judge; by default 0.1, more of few.", ge=0, lt=1),
    ] = None  # type: ignore[assignment]

    def _fit_model(self, table: Table, labels: np.ndarray, classes: tuple[Label, ...]) -> Model:
        self._start, self._table_to_learn = time.monotonic(), table
        model = super()._fit_model(table, labels, classes)
        if len(classes) == 1:
            from lut2hw.workflow.auto.search import counted_luts

            self.luts_, self.validation_accuracy_ = counted_luts(model, self.target), 1.0
        return replace(model, origin={"luts": self.luts_, "target": self.target, **model.origin})

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Model:
        # The search needs scikit-learn and the compiler, which `--help` must not wait for.
        from lut2hw.workflow.auto.contest import find_winner

        winner = find_winner(self, self._table_to_learn, examples, self._start, rng)
        if winner.cut_short:
            warnings.warn(
                f"{self.seconds:g} seconds were too few for the whole search on this machine, so "
                "the same seed may give another model",
                stacklevel=4,
            )
        self.luts_, self.validation_accuracy_ = winner.luts, winner.accuracy
        return winner.model
