"""What the passes need to know of each FPGA family."""

from dataclasses import dataclass
from functools import cached_property

from lut2hw.errors import InputError, suggest
from lut2hw.families import LUT_INPUTS, Family


@dataclass(frozen=True)
class Delays:
    """Picoseconds, with typical routing, on the slowest speed grade of a common part."""

    lut: int
    wide_mux: int
    carry_ends: int
    carry_step: int
    register: int


@dataclass(frozen=True)
class Target:
    """A family of FPGAs.

    Free multiplexers join LUTs of `lut_inputs` into tables of up to `wide_inputs`. Two tables
    that read at most `dual_inputs` nets between them share a LUT. `counters` lists the shapes that
    sums are built from, as the bits taken from each column, lowest first.
    """

    name: Family
    wide_inputs: int
    counters: tuple[tuple[int, ...], ...]
    delays: Delays
    dual_inputs: int = 0
    # Whether the LUT before each carry cell can count bits of its own.
    counting_carry: bool = False
    # The LUTs that it takes to get a carry onto a chain, or off it.
    carry_feed: int = 0
    # The LUTs that place and route adds before each chain, and that synthesis does not show.
    carry_start: int = 0
    # Carry cells come in groups of this many.
    carry_group: int = 1
    # The pairs of bits that one carry cell compares; 0 where LUTs alone do it better.
    compared_per_carry: int = 0
    # Whether adders stay whole. If not, they are tables like any other.
    has_blocks: bool = True

    @cached_property
    def lut_inputs(self) -> int:
        """The inputs of one LUT."""
        return LUT_INPUTS[self.name]

    def table_luts(self, arity: int) -> int:
        """The LUTs in one table of at most `wide_inputs`."""
        return 1 << max(0, arity - self.lut_inputs)


_LUT6_DELAYS = Delays(lut=650, wide_mux=200, carry_ends=450, carry_step=30, register=600)
_LUT4_COUNTERS = ((3,), *((low, *[2] * more) for more in range(1, 8) for low in (3, 2)))
_SLICE_COUNTERS = tuple(
    low + high for low in ((6, 0), (5, 1), (3, 2)) for high in ((6,), (4, 1), (2, 2))
)

TARGETS: dict[str, Target] = {
    target.name: target
    for target in (
        Target("generic", 8, ((6,), (5, 1), (3, 2), (5,), (3,)), _LUT6_DELAYS),
        Target(
            "xilinx",
            8,
            (*_SLICE_COUNTERS, (6,), (5, 1), (3, 2), (5,), (3,)),
            _LUT6_DELAYS,
            dual_inputs=5,
            counting_carry=True,
            compared_per_carry=2,
        ),
        Target(
            "ice40",
            4,
            _LUT4_COUNTERS,
            Delays(lut=3400, wide_mux=0, carry_ends=1500, carry_step=300, register=2000),
            carry_feed=1,
        ),
        Target(
            "ecp5",
            7,
            _LUT4_COUNTERS,
            Delays(lut=1290, wide_mux=280, carry_ends=730, carry_step=45, register=780),
            carry_feed=1,
            carry_start=2,
            carry_group=2,
            compared_per_carry=1,
        ),
        Target(
            "gowin",
            8,
            _LUT4_COUNTERS,
            Delays(lut=1900, wide_mux=400, carry_ends=900, carry_step=60, register=900),
            carry_feed=1,
            compared_per_carry=1,
        ),
    )
}


def target_named(name: str) -> Target:
    """The Target of this name."""
    if name not in TARGETS:
        raise InputError(f"unknown target {name!r}. {suggest(name, TARGETS)}")
    return TARGETS[name]
