"""Searches the gradient learner's options with short runs, then spends the rest on a long one."""

import time
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax

from lut2hw.bits import unpack
from lut2hw.learn.gradient.options import WiringOptions
from lut2hw.learn.gradient.sources import bit_prices
from lut2hw.learn.gradient.training import train_wired
from lut2hw.learn.gradient.warps import pixel_grid
from lut2hw.learn.small.coded import Coded
from lut2hw.model import Model, Vote
from lut2hw.workflow.auto.search import Candidate, Search

# For each second of the budget, the long run sees so many rows; but no more than the work allows,
# of which a row takes a unit for each table and each encoded bit.
_ROWS_A_SECOND, _WARPED_ROWS_A_SECOND, _WORK_A_SECOND = 50_000, 240_000, 3e8
_TABLES_A_SECOND = 40
_SHORT_RUN = 1 / 25
_FEWEST_ROWS_SEEN = 40_000
# The power of the size by which the error falls, roughly.
_ERROR_BY_SIZE = 0.6
_MOST_BITS = 25_000
_WIDE = 256
_TRIMMING_ROWS = 8_192


@dataclass(frozen=True)
class _Setting:
    """`share` of the budget is to be filled, and `inputs` of that may go to what the tables read.

    `levels` is 0 for the rows' own encoder.
    """

    levels: int
    arity: int
    inputs: float
    augment: float
    mirror: bool
    share: float


@dataclass(frozen=True)
class _Run:
    """`error` is what is to be expected within the budget. A table's LUTs include its adder's."""

    setting: _Setting
    candidate: Candidate
    error: float
    input_luts: int
    luts_a_table: float
    rows_a_second: float


class WiredSearch:
    """`seconds` sets the effort, so that the clock decides nothing unless it runs out."""

    def __init__(
        self, search: Search, rows: Coded, judges: Coded, seconds: float, seed: int, *, fixed: bool
    ) -> None:
        self._search, self._rows, self._judges = search, rows, judges
        self._seconds, self._seed, self._fixed = seconds, seed, fixed
        self._is_image = pixel_grid(rows.encoder) is not None
        self._examples = cache(
            lambda levels: rows.examples(rows.round_encoder(levels) if levels else rows.encoder)
        )
        self._best: _Run | None = None

    def explore(self, *, may_overfit: bool) -> None:
        """Change one option at a time, and keep each change that gains."""
        choices, search = self._choices(may_overfit), self._search
        reserve = 0.45 * search.seconds_left
        first = _Setting(**{name: values[0][0] for name, values in choices.items()})
        self._best = best = self._run(first, None, _SHORT_RUN)
        if best.luts_a_table * len(self._rows.classes) > search.max_luts:
            return
        if abs(search.luts(best.candidate) / search.max_luts - 1) > 0.05:
            self._best = best = self._run(first, best, _SHORT_RUN)
        for name, (_, *directions) in choices.items():
            start = best
            for values in directions:
                for value in values if best is start else ():
                    if search.seconds_left < reserve:
                        search.cut_short = True
                        return
                    run = self._run(replace(best.setting, **{name: value}), best, _SHORT_RUN)
                    if run.error >= best.error:
                        break
                    self._best = best = run

    def finish(self) -> None:
        """Train with the best options for long, unless another learner is far ahead."""
        best, search = self._best, self._search
        if best and best.error < 1.7 * (1 - search.best.accuracy):
            self.trim(best.candidate)
            self.trim(self._run(best.setting, best, 1).candidate)

    def _choices(self, may_overfit: bool) -> dict[str, list[list[Any]]]:
        """For each option its first value, then ever bolder steps in each direction."""
        size, width = self._search.target.lut_inputs, self._rows.codes.shape[1]
        levels = [[0], [3, 7]] if width > _WIDE else [[15], [31, 63], [7, 3, 1]]
        levels = [[n for n in values if n * width <= _MOST_BITS] for values in levels]
        return {
            "augment": [[0], [0.5, 1, 1.6] * self._is_image],
            "mirror": [[False], [True] * self._is_image],
            "levels": [[0]] if self._fixed else levels,
            "inputs": [[0.22], [0.35, 0.5], [0.1, 0]],
            "arity": [[size], [5, 6] if size < 6 else []],
            "share": [[1], [0.4, 0.15] * may_overfit],
        }

    def _count_tables(self, setting: _Setting, known: _Run | None) -> int:
        """As many as fill the budget, going by an earlier run."""
        target, budget = self._search.target, setting.share * self._search.max_luts
        inputs, each = setting.inputs * budget, 1.7 if target.lut_inputs == 6 else 2.5
        if not self._is_image:
            encoder = self._examples(setting.levels).encoder
            inputs = min(inputs, bit_prices(encoder, target.lut_inputs).sum())
        if known:
            before = known.setting
            each = known.luts_a_table + target.table_luts(setting.arity)
            each -= target.table_luts(before.arity)
            if all(
                getattr(setting, n) == getattr(before, n) for n in ("levels", "inputs", "share")
            ):
                inputs = known.input_luts
        most = setting.share * _TABLES_A_SECOND * self._seconds
        return max(int(min((0.995 * budget - inputs) / each, most)), len(self._rows.classes))

    def _run(self, setting: _Setting, known: _Run | None, effort: float) -> _Run:
        search, rows, examples = self._search, self._rows, self._examples(setting.levels)
        tables = self._count_tables(setting, known)
        wanted = _WARPED_ROWS_A_SECOND if self._is_image else _ROWS_A_SECOND
        each_second = min(wanted, _WORK_A_SECOND / (tables + examples.n_bits))
        seen = max(effort * self._seconds * each_second, _FEWEST_ROWS_SEEN)
        if known and seen > (affordable := 0.8 * search.seconds_left * known.rows_a_second):
            seen, search.cut_short = max(affordable, _FEWEST_ROWS_SEEN), True
        # Less than an epoch is an epoch of fewer rows.
        if seen < len(rows):
            rows = rows.at_most(int(seen))
            examples = rows.examples(examples.encoder)
        options = WiringOptions(
            tables=tables,
            target=search.family,
            arity=setting.arity,
            input_luts=round(setting.inputs * setting.share * search.max_luts),
            epochs=round(seen / len(rows)),
            edges=self._is_image and not self._fixed,
            augment=setting.augment,
            mirror=setting.mirror,
        )
        start = time.monotonic()
        model = train_wired(examples, options, np.random.default_rng(self._seed), codes=rows.codes)
        pace = seen / (time.monotonic() - start)
        facts = {"thresholds": setting.levels or None}
        facts |= {name: value for name, value in vars(options).items() if value}
        candidate = Candidate(model, "gradient", tables, self._judges.accuracy(model), facts)
        luts = search.luts(candidate)
        inputs = candidate.encoder_luts + max(0, model.logic.n_nodes - tables)
        error = (1 - candidate.accuracy) * max(1, luts / search.max_luts) ** _ERROR_BY_SIZE
        return _Run(setting, candidate, error, inputs, max(1, (luts - inputs) / tables), pace)

    def trim(self, whole: Candidate) -> None:
        """Drop the least useful votes until the model fits, or can no longer win."""
        search, head = self._search, whole.model.head
        assert isinstance(head, Vote)
        order, means = _by_use(whole.model, head, self._rows.at_most(_TRIMMING_ROWS))
        candidate, kept = whole, len(order)
        while candidate.accuracy > search.best.accuracy:
            if search.luts(candidate) <= search.max_luts:
                return
            kept = int(kept * (0.997 * search.max_luts / search.luts(candidate)) ** 1.3)
            stay, go = np.sort(order[:kept]), order[kept:]
            lost = np.bincount(head.voted[go], means[go], len(head.classes))
            bias = head.bias + np.rint(lost).astype(np.int64)
            fewer = Vote(head.classes, bias, head.voted[stay], np.arange(kept), head.weight[stay])
            logic = whole.model.logic
            logic = replace(logic, outputs=logic.outputs[head.output[stay]]).pruned()
            model = replace(whole.model, logic=logic, head=fewer)
            facts = whole.settings | {"tables": kept}
            candidate = Candidate(model, "gradient", kept, self._judges.accuracy(model), facts)


def _by_use(model: Model, head: Vote, rows: Coded) -> tuple[np.ndarray, np.ndarray]:
    """The votes, by how much the loss would rise if each were a constant; and those constants.

    The best constant is the vote's mean over the rows on which its class is in doubt.
    """
    planes = model.logic.evaluate(model.encoder.encode(rows.codes))
    scores = head.scores(planes, len(rows))
    temperature = 0.25 * scores.std() + 1e-6
    shares = softmax(scores / temperature, axis=1).T
    use, means = np.empty((2, len(head.output)))
    for voted, share in enumerate(shares):
        own, doubt = head.voted == voted, share * (1 - share) + 1e-12
        votes = unpack(planes[head.output[own]], len(rows)) * head.weight[own]
        means[own] = doubt @ votes / doubt.sum()
        lost = (votes - means[own]) / temperature
        use[own] = ((rows.labels == voted) - share) @ lost + doubt @ lost**2 / 2
    return np.argsort(-use, kind="stable"), means
