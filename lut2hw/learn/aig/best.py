"""The default search: structure if there is any, annealed trees, and the best annealed again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from lut2hw import progress
from lut2hw.bits import map_slices
from lut2hw.formats.aig import Aig
from lut2hw.learn.aig.anneal import Schedule, anneal
from lut2hw.learn.aig.choice import is_telling, preferred
from lut2hw.learn.aig.graph import TRUE, count
from lut2hw.learn.aig.shrink import shrunk
from lut2hw.learn.aig.starts import STARTS, growing_trees
from lut2hw.learn.aig.structure import structures
from lut2hw.learn.aig.task import Budget, Found, Task
from lut2hw.learn.aig.wiring import Wiring
from lut2hw.learn.examples import Examples

# A start, and a gate's price in wrong rows. Exact functions want cheap gates and noisy ones dear.
PLANS = (
    ("tree", 0.2),
    ("boosted", 1.0),
    ("fringe", 0.2),
    ("boosted", 4.0),
    ("fringe", 1.0),
    ("tree", 4.0),
)
_STRUCTURE_PRICE = 1.0
_VOTERS = (3, 5)
# Structure ends the search if it leaves less than this share of the errors of a constant answer.
_SETTLED = 0.005
_SPARE_START_GATES = 100
_MOVES_A_GATE = 1500
_MOST_WORK = 800_000_000


@dataclass(frozen=True)
class Effort:
    """What one of `n_tasks` tasks may spend. Without `moves`, the data decides."""

    moves: int | None
    restarts: int
    n_tasks: int

    def affordable(self, aig: Aig, task: Task) -> int:
        """The moves on a graph of this size within a bound on the work of all tasks."""
        work_a_move = 100 + len(task.target) + aig.n_inputs + 3 * len(aig.gates)
        return self.moves or max(1, _MOST_WORK // (self.n_tasks * work_a_move))

    def moves_for(self, aig: Aig, task: Task) -> int:
        """Enough for a graph of this size, if they are affordable."""
        return self.moves or min(_MOVES_A_GATE * (len(aig.gates) + 2), self.affordable(aig, task))


@dataclass(frozen=True, eq=False)
class _Search:
    """One task: its rows, whole and in two parts, and what it may spend."""

    everything: Task
    training: Task
    held_out: Task
    budget: Budget
    effort: Effort

    def choose(self, circuits: Sequence[Aig]) -> int:
        """The index of the circuit that the held-out rows prefer."""
        return preferred(circuits, self.training, self.held_out, self.budget)


def best_search(
    examples: Examples, budget: Budget, effort: Effort, validation: float, rng: np.random.Generator
) -> Found:
    """The circuit for examples of two classes, of which the share `validation` chooses."""
    training, held_out = examples.split(validation, rng)
    whole, known, held = map(Task.of_examples, (examples, training, held_out))
    search = _Search(whole, known, held, budget, effort)
    rarer = min(map(count, examples.class_planes))
    proposed: list[Found] = []
    for circuits in structures(training, budget, 1 / effort.n_tasks, rng):
        proposed += circuits
        best = proposed[search.choose([found.aig for found in proposed])]
        if search.everything.errors(best.aig) + 1 <= _SETTLED * rarer:
            break
    else:
        best = _annealed(search, best, rng)
    aig = shrunk(best.aig)
    return Found(best.method if aig.outputs[0] > TRUE else "constant", aig)


def _annealed(search: _Search, structure: Found, rng: np.random.Generator) -> Found:
    """Half of the moves go to the restarts, and half to their winners, which then see all rows."""
    training, held_out, budget = search.training, search.held_out, search.budget
    # Beyond the size at which a tree stops gaining, a start only brings noise to anneal away.
    trees = growing_trees(training, budget, rng)
    useful = trees[search.choose(trees) if is_telling(held_out) else -1]
    room = replace(budget, gates=min(budget.gates, 2 * budget.spent(useful) + _SPARE_START_GATES))
    moves = search.effort.moves_for([*filter(room.allows, trees)][-1], search.everything)
    plans = list(islice(cycle(PLANS), search.effort.restarts))
    if held_out.errors(structure.aig) < held_out.errors(useful):
        plans.append((structure.method, _STRUCTURE_PRICE))
    seeds, heat = rng.spawn(len(plans)), _heat(len(search.everything))
    short = moves // (2 * len(plans))

    with progress.task("Annealing", moves) as advance:

        def run(plan: int, start: Aig, task: Task, limit: Budget, steps: int) -> Aig:
            # Structure may be far larger than the tree for which the moves were counted.
            taken = min(steps, search.effort.affordable(start, task) * steps // moves)
            advance(steps - taken)
            schedule = Schedule(taken, heat, plans[plan][1])
            return anneal(shrunk(start), task, limit, schedule, seeds[plan], advance)

        def restart(part: slice) -> Aig:
            make = STARTS.get(plans[part.start][0])
            start = make(training, room, seeds[part.start]) if make else structure.aig
            return run(part.start, start, training, budget, short)

        found = map_slices(restart, len(plans), largest=1)
        ranked = sorted(range(len(found)), key=lambda plan: held_out.errors(found[plan]))
        teams = [[plan] for plan in ranked] + [ranked[:n] for n in _VOTERS if n <= len(found)]
        votes = [(team, _vote([found[plan] for plan in team])) for team in teams]
        votes = [(team, aig) for team, aig in votes if budget.allows(aig)]
        rivals = [aig for _, aig in votes]
        if is_telling(held_out) or not search.everything.errors(structure.aig):
            rivals.append(structure.aig)
        winner = search.choose(rivals)
        # Structure that won as it is stays so: its many gates are not worth a price each.
        if winner == len(votes):
            return structure
        team, vote = votes[winner]
        spare = (budget.gates - budget.spent(vote)) // len(team)

        def finish(part: slice) -> Aig:
            start = found[plan := team[part.start]]
            limit = replace(budget, gates=budget.spent(start) + spare)
            steps = (moves - short * len(plans)) // len(team)
            return run(plan, start, search.everything, limit, steps)

        final = _vote(map_slices(finish, len(team), largest=1))
    # Voters that drift apart may no longer share the gates that made them fit.
    method = plans[team[0]][0] if len(team) == 1 else "vote"
    return Found(method, final if budget.allows(final) else vote)


def _vote(voters: list[Aig]) -> Aig:
    """The majority of an odd number of circuits."""
    wiring, places = Wiring(voters[0].n_inputs), len(voters).bit_length()
    total = wiring.total([[wiring.insert(aig) for aig in voters], *[[]] * (places - 1)])
    return wiring.finish(wiring.look_up(total, 2 * np.arange(1 << places) > len(voters)))


def _heat(rows: int) -> float:
    """Chance differences between two graphs' errors grow as the root of the number of rows."""
    return max(0.25, rows**0.5 / 120)
