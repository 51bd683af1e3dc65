"""The WiSARD: for each class, a sum of tables that each read a few encoded bits."""

from dataclasses import dataclass, fields
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lut2hw.errors import InputError
from lut2hw.learn.base import Learner
from lut2hw.learn.bloom import Filters
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.options import RelaxedOptions
from lut2hw.learn.gradient.wisard import DEFAULT_ARITY, gradient_wisard
from lut2hw.learn.memorise import bleached, count_addresses, draw_tuples
from lut2hw.limits import MAX_NODES, MAX_SPARSE_ARITY, check_limit
from lut2hw.model import Counters, Model
from lut2hw.progress import task

_ARITIES = (6, 8, 12, 16)
_MOST_DEFAULT_COUNTERS = 1 << 25
_FEWEST_TUPLES = 32
_FEWEST_JUDGES, _MOST_JUDGES = 2_000, 20_000


@dataclass(kw_only=True, eq=False, repr=False)
class WisardLearner(RelaxedOptions, Learner):
    """Each class has a table (a RAM) for each tuple of bits; the class with most votes wins.

    After a symbolic `fit`, `arity_` and `bleach_` hold the values used, and `model_.counters`
    the counters.
    """

    kind = "wisard"

    method: Annotated[
        Literal["symbolic", "bloom", "gradient"],
        Field(
            description="symbolic counts each class's addresses, and bloom their hashes; gradient "
            "descends on a loss."
        ),
    ] = "symbolic"
    arity: Annotated[
        int | None,
        Field(
            description="Bits in each tuple; by default the best of 6, 8, 12, 16; gradient: 6.",
            ge=1,
            le=MAX_SPARSE_ARITY,
        ),
    ] = None
    tuples: Annotated[
        int | None,
        Field(description="Tables for each class; by default enough to read every bit.", ge=1),
    ] = None
    shared_tuples: Annotated[
        bool, Field(description="gradient: all classes read the same tuples, which folds smaller.")
    ] = False
    bleach: Annotated[
        int | None,
        Field(
            description="The count at which a table votes; else from held-out rows.",
            ge=1,
            le=2**31 - 1,
        ),
    ] = None
    hashes: Annotated[
        int | None, Field(description="bloom: hashes for each filter; by default 2.", ge=1, le=8)
    ] = None
    entries: Annotated[
        int | None,
        Field(
            description="bloom: bits in each filter, a power of 2; by default from the rows.",
            ge=2,
            le=1 << 16,
        ),
    ] = None

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Model:
        if self.method != "bloom" and (self.hashes or self.entries):
            raise InputError("hashes and entries belong to the bloom method; set method to it")
        if self.method == "gradient":
            if self.bleach is not None:
                raise InputError("bleach belongs to the symbolic method; leave it out")
            self.arity_ = min(self.arity or DEFAULT_ARITY, examples.n_bits)
            return gradient_wisard(
                examples,
                self.arity_,
                self.tuples,
                self,
                rng,
                shared=self.shared_tuples,
                validation=self.validation,
            )
        for option in fields(RelaxedOptions):
            if getattr(self, option.name) != option.default:
                raise InputError(f"{option.name} belongs to the gradient method; set method to it")
        return self._learn_symbolic(examples, rng)

    def _learn_symbolic(self, examples: Examples, rng: np.random.Generator) -> Model:
        arities = [self.arity] if self.arity else self._affordable_arities(examples)
        wanted = np.clip(self.validation * len(examples), _FEWEST_JUDGES, _MOST_JUDGES)
        judges = examples.where(rng.permutation(len(examples)) < wanted)

        def trial(arity: int) -> tuple[Counters | Filters, float]:
            count = self._count_tuples(examples.n_bits, arity)
            check_limit(count * examples.n_classes, MAX_NODES, "tables")
            tuples = draw_tuples(examples.n_bits, arity, count, rng)
            advance(1)
            if self.method == "bloom":
                filters = Filters.counted(examples, tuples, self.hashes, self.entries, rng)
                return bleached(filters, judges, self.bleach)
            return bleached(count_addresses(examples, tuples), judges, self.bleach)

        with task("Counting", len(arities)) as advance:
            counters, accuracy = max(map(trial, arities), key=lambda result: result[1])
        pins = counters.pins[0] if isinstance(counters, Filters) else range(counters.fanin_start[1])
        self.arity_, self.bleach_ = len(pins), counters.bleach
        facts = {
            "arity": self.arity_,
            "bleach": self.bleach_,
            "held_out_accuracy": round(accuracy, 4),
        }
        if isinstance(counters, Filters):
            return counters.model(examples, facts)
        return Model.of_counters(examples.encoder, counters, examples.classes, origin=facts)

    def _affordable_arities(self, examples: Examples) -> list[int]:
        """The narrowest default, and those whose counters stay few whatever the rows hold."""

        def most_counters(arity: int) -> int:
            each = min(len(examples), examples.n_classes << arity)
            return each * self._count_tuples(examples.n_bits, arity)

        wider = [arity for arity in _ARITIES[1:] if most_counters(arity) <= _MOST_DEFAULT_COUNTERS]
        return [_ARITIES[0], *wider]

    def _count_tuples(self, n_bits: int, arity: int) -> int:
        covering = -(-n_bits // arity)
        return self.tuples or (max(covering, _FEWEST_TUPLES) if covering > 1 else 1)
