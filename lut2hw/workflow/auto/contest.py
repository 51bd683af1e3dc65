"""Lets the learners compete for a budget, and has Yosys confirm the winner."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lut2hw import progress
from lut2hw.errors import InputError
from lut2hw.learn.aig import AigLearner
from lut2hw.learn.examples import Examples
from lut2hw.learn.small.additive import additive_models
from lut2hw.learn.small.coded import Coded
from lut2hw.learn.small.teacher import Teacher, can_teach
from lut2hw.learn.small.tree import trees
from lut2hw.model import LogicBuilder, Model, Table, Vote
from lut2hw.model.port import BIT
from lut2hw.workflow.auto.search import Candidate, Search, counted_luts
from lut2hw.workflow.auto.wired import WiredSearch

if TYPE_CHECKING:
    from lut2hw.workflow.auto.learner import AutoLearner

# Past these a teacher is slow, and held-out rows are many enough to judge by.
_MOST_TAUGHT_ROWS, _MOST_TAUGHT_CELLS = 5_000, 250_000
# No teacher learns parity or the like, which the AIG learner finds in the real rows.
_MOST_TAUGHT_BIT_ROWS = 500
_GATES_A_LUT, _MOST_GATES = 2.5, 2_000
_ENOUGH_JUDGES, _MADE_UP_JUDGES, _MOST_JUDGES = 500, 10_000, 20_000
_HELD_OUT_SHARES = 0.1, 0.25
_TREE_CELLS, _MOST_LEAVES, _MOST_TREE_LEVELS_WIDTH = 3_000_000, 2_000, 256
_QUICK_LEAVES, _FEWEST_TREE_ROWS = 32, 500
_ADDITIVE_ROWS, _MOST_TERMS = 12_000, 700


class Winner(NamedTuple):
    """`luts` are Yosys's count. `cut_short` says that the clock, not the plan, ended some work."""

    model: Model
    luts: int
    accuracy: float
    cut_short: bool


def find_winner(
    options: "AutoLearner", table: Table, examples: Examples, start: float, rng: np.random.Generator
) -> Winner:
    """The best model of `table`, which `examples` encode. The time runs from `start`."""
    encoder, seconds, max_luts = examples.encoder, options.seconds, options.max_luts
    rows = Coded(encoder, encoder.quantise(table), examples.labels, examples.classes)
    for_yosys = min(max(0.15 * seconds, 5 + 0.008 * max_luts), 0.4 * seconds)
    search = Search(options.target, max_luts, start + seconds - for_yosys)
    fixed = (options.encoding, options.bits_per_feature, options.threshold) != ("auto", None, None)
    # Small matrices gain nothing from threads, and sums would depend on their number.
    with threadpool_limits(1):
        with progress.task("Preparing the rows"):
            rows, judges, facts = _split(options, search, examples, rows, rng)
        search.luts(_commonest_class(rows, judges))
        wired = WiredSearch(search, rows, judges, seconds, int(rng.integers(1 << 31)), fixed=fixed)
        ladders, quick = list[list[Candidate]](), min(_QUICK_LEAVES, max_luts // 2 + 2)
        with progress.task("Trying trees and additive models"), search.in_time(0.3):
            for ladder in _ladders(search, rows, judges, fixed):
                # One model that fits, lest the time run out; the others may never be needed.
                if not ladders:
                    search.climb(one for one in ladder if one.size <= quick)
                ladders.append(ladder)
        with progress.task("Trying voting tables"), search.in_time():
            if search.best.accuracy < 1:
                wired.explore(may_overfit="teacher" not in facts)
            for ladder in sorted(ladders, key=_promise):
                search.climb(ladder)
        if _is_boolean(rows) and "teacher" not in facts and not fixed:
            with progress.task("Trying gates"), search.in_time(0.6):
                _try_gates(search, rows, judges, table.names, options.random_state)
        with progress.task("Training the best for longer"), search.in_time():
            wired.finish()
        if search.cut_short and search.best.learner == "constant":
            _enter_small_tree(search, rows, judges, quick)
        best, luts = _confirmed(search, wired, ladders)
    chosen = {"chosen": best.learner, "settings": best.settings}
    accuracy = {"validation_accuracy": round(best.accuracy, 4), "validation_rows": len(judges)}
    model = replace(best.model, origin=chosen | accuracy | facts)
    return Winner(model, luts, best.accuracy, search.cut_short)


def _split(
    options: "AutoLearner",
    search: Search,
    examples: Examples,
    rows: Coded,
    rng: np.random.Generator,
) -> tuple[Coded, Coded, dict[str, Any]]:
    """Rows to learn from, rows to judge by, and what there is to say of them."""
    cells = sum(len(f.categories or "-") for f in rows.encoder.features) * len(rows)
    most = _MOST_TAUGHT_BIT_ROWS if _is_boolean(rows) else _MOST_TAUGHT_ROWS
    if len(rows) <= most and cells <= _MOST_TAUGHT_CELLS and can_teach(rows):
        with search.in_time(0.35):
            teacher = Teacher.of(rows, rng)
            count = int(min(300 * len(rows), 120_000, 1.2e7 * len(rows) / cells))
            count = int(count * min(max(options.seconds / 200, 0.1), 1))
            judged = min(count, _MADE_UP_JUDGES)
            made = teacher.made_up(count + judged, rng)
            facts = {"teacher": teacher.name, "teacher_accuracy": round(teacher.accuracy, 4)}
            return made.rows(slice(count)), made.rows(slice(count, None)), facts
    share = options.validation
    if share is None:
        # Among a few dozen rows, some poor model is always lucky.
        share = float(np.clip(_ENOUGH_JUDGES / len(rows), *_HELD_OUT_SHARES))
    held = examples.held_out(min(share, _MOST_JUDGES / len(rows)), rng)
    return (rows.rows(~held), rows.rows(held), {}) if held.any() else (rows, rows, {})


def _ladders(search: Search, rows: Coded, judges: Coded, fixed: bool) -> Iterator[list[Candidate]]:
    """For each learner and input width, models of every size."""
    width, leaves = rows.codes.shape[1], min(3 * search.max_luts, _MOST_LEAVES)
    wide = fixed or width > _MOST_TREE_LEVELS_WIDTH
    sample = rows.at_most(max(_FEWEST_TREE_ROWS, _TREE_CELLS // max(width, 50)))
    for levels in (None,) if wide else (31, 7, 1023):
        encoder = rows.encoder if levels is None else rows.round_encoder(levels)
        yield search.judged(trees(sample, encoder, leaves), judges, "tree", thresholds=levels)
        if search.best.accuracy == 1:
            return
    if not fixed and width * len(rows.classes) <= _MOST_TERMS:
        target = search.target
        for pins in (6, target.dual_inputs or 4):
            models = additive_models(rows.at_most(_ADDITIVE_ROWS), pins, search.max_luts)
            yield search.judged(models, judges, "additive", bits=pins)


def _enter_small_tree(search: Search, rows: Coded, judges: Coded, leaves: int) -> None:
    """Whatever the clock says: running a little late is better than learning nothing."""
    grown = trees(rows.at_most(_FEWEST_TREE_ROWS), rows.encoder, leaves)
    search.climb(Candidate(tree, "tree", size, judges.accuracy(tree), {}) for size, tree in grown)


def _try_gates(
    search: Search, rows: Coded, judges: Coded, names: tuple[str, ...] | None, seed: int | None
) -> None:
    """The AIG learner; and again with fewer gates, if it would win but does not fit."""
    gates = min(int(_GATES_A_LUT * search.max_luts), _MOST_GATES)
    table = Table(rows.codes, names)
    while gates and search.best.accuracy < 1:
        learner = AigLearner(max_gates=gates, random_state=seed)
        model = learner.fit(table, np.array(rows.classes, object)[rows.labels]).model_
        candidate = Candidate(model, "aig", gates, judges.accuracy(model), {"max_gates": gates})
        if candidate.accuracy < search.best.accuracy or search.luts(candidate) <= search.max_luts:
            return
        gates = int(0.9 * learner.gates_ * search.max_luts / search.luts(candidate))


def _confirmed(
    search: Search, wired: WiredSearch, ladders: list[list[Candidate]]
) -> tuple[Candidate, int]:
    """The best candidate that Yosys, too, finds to fit, and the LUTs that it counts."""
    budget = search.max_luts
    while (luts := counted_luts((best := search.best).model, search.family)) > budget:
        if best.learner == "constant":
            raise InputError(f"even a constant takes {luts} LUTs; raise max_luts")
        # Allow for the same excess in what comes next.
        search.max_luts = search.luts(best) * budget // luts
        search.compiled.remove(best)
        if best.learner == "gradient":
            wired.trim(best)
        for ladder in ladders:
            search.climb(ladder)
    return best, luts


def _is_boolean(rows: Coded) -> bool:
    """Whether this is one function of a few bits, which is what the AIG learner is good at."""
    bits = all(f.format == BIT and f.categories is None for f in rows.encoder.features)
    return bits and len(rows.classes) == 2 and rows.encoder.image_shape is None


def _promise(ladder: list[Candidate]) -> float:
    """Lowest for the ladder that reaches highest, after which the others need least compiling."""
    return -max((candidate.accuracy for candidate in ladder), default=0)


def _commonest_class(rows: Coded, judges: Coded) -> Candidate:
    """What is left if nothing else fits."""
    bias = np.arange(len(rows.classes)) == np.bincount(rows.labels).argmax()
    logic = LogicBuilder(rows.encoder.n_bits).build([])
    model = Model(rows.encoder, logic, Vote.of_groups(rows.classes, [], bias.astype(np.int64)))
    return Candidate(model, "constant", 0, judges.accuracy(model), {})
