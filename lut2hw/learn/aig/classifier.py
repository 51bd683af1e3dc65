"""The learner whose model is an and-inverter graph."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lut2hw.errors import InputError
from lut2hw.formats.aig import Aig
from lut2hw.learn.aig.best import PLANS, Effort, best_search
from lut2hw.learn.aig.costs import comparator_gates, head_gates
from lut2hw.learn.aig.graph import FALSE, active
from lut2hw.learn.aig.greedy import greedy_search, random_aig
from lut2hw.learn.aig.task import Budget, Found, Task
from lut2hw.learn.base import Learner, Listed
from lut2hw.learn.examples import Examples
from lut2hw.learn.multiclass import Margin, Strategy, count_tasks, learn_classes
from lut2hw.limits import check_limit
from lut2hw.model import Model
from lut2hw.model.expand import expand

DEFAULT_GATES = 1000
MAX_SEARCHED_GATES = 100_000
_OPTIONS_OF = {"best": ("moves",), "greedy": ("layers", "patience", "tolerance")}


@dataclass(kw_only=True, eq=False, repr=False)
class AigLearner(Learner):
    """Searches for a small circuit of 2-input ANDs and inverters.

    After `fit`, `gates_` is the number of ANDs from `in_data` to `out_data`, and
    `inactive_share_` the share of the searched gates that reached no output and were pruned.
    `found_by_` names the methods that the circuit came from.
    """

    kind = "aig"

    method: Annotated[
        Literal["best", "greedy"],
        Field(
            description="best tries structure and annealed trees; greedy is the thesis's search."
        ),
    ] = "best"
    max_gates: Annotated[
        int | None,
        Field(
            description="Most ANDs, comparators and head included; by default 1000 and the head.",
            ge=0,
            le=MAX_SEARCHED_GATES,
        ),
    ] = None
    multiclass: Annotated[
        Literal["cascade", "one-vs-all", "one-vs-one"],
        Field(description="For many classes; cascade tells each class from the later ones."),
    ] = "cascade"
    restarts: Annotated[
        int | None,
        Field(description="Searches to choose from; 6 for best, 1 for greedy.", ge=1, le=10_000),
    ] = None
    moves: Annotated[
        int | None,
        Field(description="best: annealing moves for each task; by default from the data.", ge=1),
    ] = None
    layers: Annotated[
        tuple[Annotated[int, Field(ge=2)], ...],
        Listed,
        Field(description="greedy: the gates in each hidden layer."),
    ] = (64, 64, 64)
    patience: Annotated[
        int, Field(description="greedy: stop after this many iterations without a gain.", ge=1)
    ] = 1
    tolerance: Annotated[
        float, Field(description="greedy: a gain in accuracy must be above this.", ge=0, lt=0.5)
    ] = 0.0

    @property
    def _strategy(self) -> Strategy:
        # The lowest class wins a tie, so the head of one-vs-all already lets the first claim win.
        return "one-vs-all" if self.multiclass == "cascade" else self.multiclass

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Model:
        for name in _OPTIONS_OF[other := "best" if self.method == "greedy" else "greedy"]:
            if getattr(self, name) != getattr(AigLearner, name):
                raise InputError(
                    f"{name} belongs to the method {other}; choose it, or leave {name} out"
                )
        check_limit(sum(self.layers), MAX_SEARCHED_GATES, "gates in the layers")
        n_tasks = count_tasks(examples.n_classes, self._strategy)
        left, input_cost = self._gates_to_learn(examples), comparator_gates(examples.encoder)
        searched: list[Aig] = []
        methods: set[str] = set()

        def learn(binary: Examples, own: np.random.Generator) -> Margin:
            # What one task leaves goes to the later ones, and a comparator is paid for once.
            nonlocal left
            done, waiting = len(searched), n_tasks - len(searched)
            if self.multiclass == "cascade":
                binary, waiting = binary.where(examples.labels >= done), max(1, waiting - 1)
            budget = Budget(left // waiting, input_cost)
            method, aig = self._search(binary, budget, n_tasks, own)
            methods.add(method)
            left -= budget.spent(aig)
            input_cost[active(aig)[1 : 1 + aig.n_inputs]] = 0
            searched.append(aig)
            return Margin(aig.to_logic().pruned(), np.ones(1, np.int64))

        model = Model(examples.encoder, *learn_classes(examples, self._strategy, learn, rng))
        reached = np.concatenate([active(aig)[1 + aig.n_inputs :] for aig in searched])
        self.gates_ = len(Aig.of_logic(expand(model)).gates)
        self.inactive_share_ = float(np.sum(~reached) / max(1, len(reached)))
        self.found_by_ = ", ".join(sorted(methods))
        origin = {
            "gates": self.gates_,
            "inactive_share": self.inactive_share_,
            "found_by": self.found_by_,
        }
        return Model(model.encoder, model.logic, model.head, origin=origin)

    def _gates_to_learn(self, examples: Examples) -> int:
        if self.max_gates is None:
            return DEFAULT_GATES
        head = head_gates(examples.classes, self._strategy)
        if head > self.max_gates:
            raise InputError(
                f"max_gates is {self.max_gates:,}, but choosing among {examples.n_classes} classes "
                f"by {self.multiclass} takes {head:,} gates alone; allow more"
            )
        return self.max_gates - head

    def _search(
        self, examples: Examples, budget: Budget, n_tasks: int, rng: np.random.Generator
    ) -> Found:
        if self.method == "greedy":
            return Found("greedy", self._greedy(examples, budget, rng))
        effort = Effort(self.moves, self.restarts or len(PLANS), n_tasks)
        return best_search(examples, budget, effort, self.validation, rng)

    def _greedy(self, examples: Examples, budget: Budget, rng: np.random.Generator) -> Aig:
        """The search knows no budget, so a run ends on the last of its graphs that fits."""
        runs = self.restarts or 1
        parts = examples.split(self.validation if runs > 1 else 0, rng)
        training, held_out = map(Task.of_examples, parts)
        constant = Aig(examples.n_bits, np.empty((0, 2), np.int64), np.array([FALSE]))

        def run(own: np.random.Generator) -> Aig:
            start = random_aig(examples.n_bits, self.layers, own)
            history = greedy_search(start, training, self.patience, self.tolerance, own)
            return next(filter(budget.allows, reversed(history)), constant)

        return min(map(run, rng.spawn(runs)), key=held_out.errors)
