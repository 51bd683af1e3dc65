"""Rewrites a Vote as the smallest sums that pick the same class."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import gcd
from typing import NamedTuple

from lut2hw.model import Vote


class ClassSum(NamedTuple):
    """`constant + sum(weight * literal)`, with nothing negative.

    Times the scale, plus `offset`, it is the class's score less a part that all classes share.
    """

    weights: dict[int, int]
    constant: int
    offset: int


class Tally(NamedTuple):
    """A sum for each class, and their scale. If `exact`, no shared part has been taken out."""

    sums: list[ClassSum]
    scale: int
    exact: bool


def tally_of(vote: Vote, literal_of: Mapping[int, int], *, exact: bool) -> Tally:
    """The vote as sums of the literals of its outputs.

    Of two classes the first gets an empty sum, and the offsets differ. Otherwise they are equal,
    so that the sums can be compared as they are.
    """
    count = len(vote.classes)
    bias: list[int] = vote.bias.tolist()
    weights_of: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    terms = zip(vote.voted.tolist(), vote.output.tolist(), vote.weight.tolist(), strict=True)
    for voted, output, weight in terms:
        net, inverted = literal_of[output] & ~1, literal_of[output] & 1
        bias[voted] += weight * inverted
        if net:
            weights_of[net][voted] += -weight if inverted else weight

    sums: list[dict[int, int]] = [{} for _ in range(count)]
    for net, weights in weights_of.items():
        shared = 0 if exact else _shared_weight(weights, count)
        for voted in range(count) if shared else weights:
            if weight := weights.get(voted, 0) - shared:
                sums[voted][net + (weight < 0)] = abs(weight)
                bias[voted] += min(weight, 0)

    offsets = bias if count <= 2 and not exact else [min(bias)] * count
    constants = [own - offset for own, offset in zip(bias, offsets, strict=True)]
    scale = 1 if exact else gcd(*constants, *{w for one in sums for w in one.values()}) or 1
    scaled = [
        ClassSum({literal: w // scale for literal, w in one.items()}, constant // scale, offset)
        for one, constant, offset in zip(sums, constants, offsets, strict=True)
    ]
    return Tally(scaled, scale, exact)


def _shared_weight(weights: Mapping[int, int], classes: int) -> int:
    """The weight to take from every class so that the fewest bits are left to add."""
    if classes <= 2:
        return weights.get(0, 0)
    if 2 * len(weights) <= classes:
        return 0
    uses = Counter(weights.values())
    uses[0] += classes - len(weights)
    return min(
        [0, *(weight for weight, _ in uses.most_common(8))],
        key=lambda shared: sum(n * (weight - shared).bit_count() for weight, n in uses.items()),
    )
