"""Checks a classifier with the plain interface against the vector file, cycle by cycle."""

import random
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import cocotb
from checking import Check, ScoreWire, checking
from cocotb.handle import Immediate
from cocotb.triggers import Timer

_HALF_PERIOD_NS = 5
_ROWS_WITH_GAPS = 32


class Cycle(NamedTuple):
    """What the inputs carry for one clock cycle. `in_valid` is high if `row` is not None."""

    in_data: int
    row: int | None = None
    rst: bool = False


class Ports:
    """The data ports, and the wire inside the design on which the scores can be watched."""

    def __init__(self, dut: Any, check: Check) -> None:
        settings, self._check = check.settings, check
        self.in_data = check.port(dut, "in_data", settings["input_bits"])
        self._out_data = check.port(dut, "out_data", settings["output_bits"])
        self._out_scores, self.scores = None, ScoreWire(dut, check)
        if settings["out_scores"]:
            width = max(1, sum(field["bits"] for field in settings["scores"]["classes"]))
            self._out_scores = check.port(dut, "out_scores", width)

    def check_answer(self, row: int) -> None:
        """Compare the output ports with what `row` should give."""
        out_scores = None if self._out_scores is None else str(self._out_scores.value)
        self._check.answer(row, str(self._out_data.value), out_scores)


@cocotb.test()
async def matches_model(dut: Any) -> None:
    """Every row gets the model's answer after exactly the stated latency, and nothing else does."""
    with checking() as check:
        drive = drive_pipeline if check.settings["latency"] else drive_combinational
        await drive(dut, check)


async def drive_combinational(dut: Any, check: Check) -> None:
    """Apply each row, and look at the outputs once they have settled."""
    ports, period = Ports(dut, check), Timer(2 * _HALF_PERIOD_NS, "ns")
    for index, row in enumerate(check.rows):
        ports.in_data.value = row.in_data
        await period
        ports.check_answer(index)
        ports.scores.compare(index)


async def drive_pipeline(dut: Any, check: Check) -> None:
    """Change the inputs as the clock falls, and look at the outputs just before it rises."""
    ports, half_period = Ports(dut, check), Timer(_HALF_PERIOD_NS, "ns")
    clk, rst, in_valid, out_valid = (
        check.port(dut, name) for name in ("clk", "rst", "in_valid", "out_valid")
    )
    latency, low, high = check.settings["latency"], Immediate(0), Immediate(1)
    # in_flight[k] is the row that was presented k cycles ago.
    in_flight: deque[int | None] = deque([None] * (latency + 1), latency + 1)
    controls = None
    for count, cycle in enumerate(schedule(check)):
        clk.value = low
        ports.in_data.value = Immediate(cycle.in_data)
        if controls != (wanted := (cycle.rst, cycle.row is not None)):
            rst.value, in_valid.value = (high if level else low for level in wanted)
            controls = wanted
        in_flight.appendleft(cycle.row)
        await half_period

        due, valid = in_flight[latency], str(out_valid.value)
        # Until the first reset has taken effect, the outputs may be anything.
        if count and valid != ("0" if due is None else "1"):
            check.mismatch(due, "out_valid", int(due is not None), valid)
        elif due is not None:
            ports.check_answer(due)
        ports.scores.compare(in_flight[ports.scores.stage])
        if cycle.rst:
            in_flight.extend([None] * (latency + 1))
        clk.value = high
        await half_period


def schedule(check: Check) -> Iterator[Cycle]:
    """Every row at full rate; then some again, with gaps, and with resets while in flight."""
    rng, latency, count = random.Random(0), check.settings["latency"], len(check.rows)

    def offer(row: int, rst: bool = False) -> Cycle:
        return Cycle(check.rows[row].in_data, row, rst)

    def idle(cycles: int, rst: bool = False) -> list[Cycle]:
        noise = (rng.getrandbits(check.settings["input_bits"]) for _ in range(cycles))
        return [Cycle(in_data, None, rst) for in_data in noise]

    def burst(cycles: int) -> list[Cycle]:
        return [offer(rng.randrange(count)) for _ in range(cycles)]

    yield from idle(1, rst=True)
    yield from map(offer, range(count))
    yield from idle(latency + 1)
    for _ in range(_ROWS_WITH_GAPS):
        yield from burst(1) + idle(rng.choice([0, 1, 1, 2, 3]))
    # One cycle of reset must empty every stage, and drop the row offered during it.
    yield from [*burst(latency + 1), offer(0, rst=True), *idle(latency + 1)]
    yield from [*burst(latency + 1), *idle(1, rst=True), *burst(2), *idle(latency + 2)]
