"""Writes a whole classifier as one C99 file: constant arrays, and the loops that walk them.

Code for each table would take a compiler minutes on a large model, and more flash than arrays do.
"""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from lut2hw.bits.sums import run_starts
from lut2hw.model import Encoder, Logic, Model, Op, Vote
from lut2hw.model.arrays import owners, starts_of
from lut2hw.model.expand import score_floors

_NEVER = len(Op)
_NUMBERS_A_LINE = 16
# C99 promises no more than 4,095 characters in a string.
_LONGEST_TEXT = 4000


def export(model: Model, name: str) -> str:
    """The `.c` file of a whole classifier. Every name in it starts with `name`, made a C word."""
    prefix = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    prefix = prefix if re.match("[a-z]", prefix) else f"model_{prefix}".rstrip("_")
    logic, vote = model.logic.pruned(), model.head if isinstance(model.head, Vote) else None
    # Only the live signals get a place in the scratch array; place 0 holds a 0.
    live = logic.live()
    place = np.cumsum(live)
    return _template().render(
        x=prefix,
        X=prefix.upper(),
        model=model,
        signals=int(live.sum()) + 1,
        outputs=place[logic.outputs],
        vote=vote and _vote_arrays(vote, place[logic.outputs]),
        **_encoder_arrays(model.encoder, np.flatnonzero(live[: logic.n_inputs])),
        **_table_arrays(logic, place),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(numbers=_numbers, ctype=_unsigned_type, text=_text)
    return environment.from_string(
        files(__package__).joinpath("classifier.c.jinja").read_text("ascii")
    )


def _encoder_arrays(encoder: Encoder, bits: np.ndarray) -> dict[str, Any]:
    ports = [feature.format for feature in encoder.features]
    formats = {port: index for index, port in enumerate(dict.fromkeys(ports))}
    feature, op, constant = encoder.feature[bits], encoder.op[bits], encoder.constant[bits]
    lowest = np.array([port.lowest for port in ports], np.int64)[feature]
    highest = np.array([port.highest for port in ports], np.int64)[feature]
    never = (constant > highest) | ((op == Op.EQUAL) & (constant < lowest))
    picked = op == Op.BIT
    return {
        "code_type": f"{encoder.code_type.name}_t",
        "formats": list(formats),
        "feature_format": [formats[port] for port in ports],
        "test_feature": feature,
        "test_op": np.where(never & ~picked, _NEVER, op),
        "test_constant": np.where(picked, constant, constant.clip(lowest, highest)),
    }


def _table_arrays(logic: Logic, place: np.ndarray) -> dict[str, Any]:
    """Tables get at least two pins, the added ones on the constant 0, so entries fill nibbles."""
    sparse, sizes, arity = logic.sparse, np.diff(logic.word_start), np.maximum(logic.arity, 2)
    fanin, reader = np.zeros(arity.sum(), np.int64), owners(logic.fanin_start)
    moved = starts_of(arity) - logic.fanin_start
    fanin[np.arange(len(reader)) + moved[reader]] = place[logic.fanin]

    listed = np.repeat(sparse, sizes)
    octets = logic.words[~listed].view(np.uint8)
    nibbles = np.column_stack([octets & 15, octets >> 4]).reshape(-1, 16)
    in_use = np.repeat(1 << (np.minimum(arity, 6) - 2), sizes)[~listed]
    nibbles = nibbles[np.arange(16) < in_use[:, None]]
    nibbles = np.pad(nibbles, (0, -len(nibbles) % 8))

    starts = run_starts(arity, sparse)
    return {
        "run_length": np.diff(starts),
        "run_arity": arity[starts[:-1]],
        "run_sparse": sparse[starts[:-1]].astype(int),
        "fanin": fanin,
        "entries": (nibbles[::2] | nibbles[1::2] << 4).view("<u4"),
        "address_count": sizes[sparse],
        "addresses": logic.words[listed],
        "address_type": "uint64_t" if arity.max(initial=0) > 32 else "uint32_t",
    }


def _vote_arrays(vote: Vote, place: np.ndarray) -> dict[str, Any]:
    """A group is the votes of one weight for one class; it is counted, then multiplied."""
    floor, width = score_floors(vote)
    terms = np.lexsort((vote.weight, vote.voted))
    terms = terms[vote.weight[terms] != 0]
    starts = run_starts(vote.voted[terms], vote.weight[terms])
    first = terms[starts[:-1]]
    return {
        "width": width,
        "count_bits": max(3, int(np.diff(starts).max(initial=0)).bit_length()),
        "floor": floor,
        "class_groups": np.bincount(vote.voted[first], minlength=len(vote.classes)),
        "group_length": np.diff(starts),
        "group_weight": np.abs(vote.weight[first]),
        "group_inverted": (vote.weight[first] < 0).astype(int),
        "voters": place[vote.output[terms]],
    }


def _unsigned_type(values: ArrayLike) -> str:
    return f"{np.min_scalar_type(int(np.max(values, initial=0))).name}_t"


def _literal(number: int) -> str:
    return f"{number}u" if number >> 63 > 0 else str(number)


def _numbers(values: ArrayLike) -> str:
    """An initialiser. C has no empty arrays, so the least is one 0."""
    numbers = np.asarray(values).tolist() or [0]
    words = list(map(_literal if max(numbers) >> 63 > 0 else str, numbers))
    starts = range(0, len(words), _NUMBERS_A_LINE)
    lines = (",".join(words[start : start + _NUMBERS_A_LINE]) for start in starts)
    return "{\n    " + ",\n    ".join(lines) + "\n}"


def _text(value: Any) -> str:
    """A string literal that is harmless in a comment too: no quote, backslash, star or trigraph."""
    octets = str(value).encode(errors="replace")[:_LONGEST_TEXT]
    safe = re.sub(rb'[^ -~]|["\\*?]', lambda letter: b"\\%03o" % letter[0][0], octets)
    return f'"{safe.decode()}"'
