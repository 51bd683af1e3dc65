"""The learner that learns both what its tables hold and what they read."""

from dataclasses import dataclass, replace

import numpy as np

from lut2hw.learn.base import Learner
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.options import WiringOptions
from lut2hw.learn.gradient.training import train_wired
from lut2hw.model import Label, Model, Table


@dataclass(kw_only=True, eq=False, repr=False)
class GradientLearner(WiringOptions, Learner):
    """One layer of tables that each vote for a class, with entries and wiring found by descent."""

    kind = "gradient"

    def _fit_model(self, table: Table, labels: np.ndarray, classes: tuple[Label, ...]) -> Model:
        # Distortions and edges need the pixels, of which the examples keep only thresholds.
        self._images = table if table.image_shape else None
        return super()._fit_model(table, labels, classes)

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Model:
        codes = None if self._images is None else examples.encoder.quantise(self._images)
        options = replace(self, edges=self.edges and self.threshold is None)
        return train_wired(examples, options, rng, codes=codes, validation=self.validation)
