"""Checks a classifier with the stream interface against the vector file, cycle by cycle."""

import random
from collections import deque
from typing import Any, NamedTuple

import cocotb
from checking import BenchError, Check, ScoreWire, checking
from cocotb.handle import Immediate
from cocotb.triggers import Timer

_HALF_PERIOD_NS = 5
_INPUTS = ("rst", "s_axis_tvalid", "s_axis_tlast", "m_axis_tready")
_OUTPUTS = ("s_axis_tready", "m_axis_tvalid", "m_axis_tlast", "short_row")


class Beat(NamedTuple):
    """One transfer on the input stream, and the row that it is part of."""

    row: int
    data: int
    last: bool


class Owed(NamedTuple):
    """A row that is inside the design, and the first cycle in which its answer can be offered."""

    row: int
    last: bool
    due: int


class Link:
    """Drives both streams, and holds every output to what the datasheet promises."""

    def __init__(self, dut: Any, check: Check) -> None:
        stream, self._check = check.settings["stream"], check
        self.beats, self.depth, self.latency = stream["beats"], stream["depth"], stream["latency"]
        self._width, self._score_fields = stream["bus_width"], stream["scores"] or []
        self._port = {name: check.port(dut, name) for name in ("clk", *_INPUTS, *_OUTPUTS)}
        self._data_in = check.port(dut, "s_axis_tdata", self._width)
        self._data_out = check.port(dut, "m_axis_tdata", stream["answer_width"])
        self._half_period = Timer(_HALF_PERIOD_NS, "ns")
        self._levels: dict[str, bool] = {}
        self.rng = random.Random(0)
        self._owed: deque[Owed] = deque()
        self._now = self._beats_taken = 0
        self._cut_short = False
        self._scores = ScoreWire(dut, check)
        # The row, if any, that entered the core in each of the last cycles, the latest last.
        self._entered: deque[int | None] = deque(maxlen=self._scores.stage + 1)

    def split(self, row: int, last: bool) -> list[Beat]:
        """The beats of a row. The bits that pad the last one are noise."""
        bits, mask = self._check.settings["input_bits"], (1 << self._width) - 1
        data = self._check.rows[row].in_data | self.rng.getrandbits(self._width) << bits
        return [
            Beat(row, data >> index * self._width & mask, last and index == self.beats - 1)
            for index in range(self.beats)
        ]

    async def send(self, beats: list[Beat], pause: float = 0, stall: float = 0) -> None:
        """Send beats. In any cycle, the sender may pause and the receiver stall, by these odds."""
        for beat in beats:
            while self.rng.random() < pause:
                await self.cycle(None, self.rng.random() >= stall)
            while not await self.cycle(beat, self.rng.random() >= stall):
                pass

    async def idle(self, cycles: int, take: bool = True) -> None:
        """Send nothing."""
        for _ in range(cycles):
            await self.cycle(None, take)

    async def drain(self) -> None:
        """Take every answer, and go on for long enough to see any that is not owed."""
        await self.idle(len(self._owed) + 2 * self.latency)

    async def cycle(self, beat: Beat | None, take: bool, rst: bool = False) -> bool:
        """One clock cycle, with the outputs read just before it ends. Gives whether `beat` went."""
        self._port["clk"].value = Immediate(0)
        sent = beat or Beat(0, self.rng.getrandbits(self._width), self.rng.random() < 0.5)
        self._data_in.value = Immediate(sent.data)
        for name, level in zip(_INPUTS, (rst, beat is not None, sent.last, take), strict=True):
            if self._levels.get(name) != level:
                self._levels[name], self._port[name].value = level, Immediate(int(level))
        await self._half_period

        ready = self.is_ready(beat)
        offered = self._owed[0] if self._owed and self._owed[0].due <= self._now else None
        # Until the first reset has taken effect, the outputs may be anything.
        if self._now:
            self._compare(beat, ready, offered)
        if offered and take:
            self._owed.popleft()
        self._advance(beat if ready else None, rst)
        self._port["clk"].value = Immediate(1)
        await self._half_period
        return ready

    def is_ready(self, beat: Beat | None) -> bool:
        """Whether `s_axis_tready` is due in this cycle."""
        return self._beats_taken < self.beats - 1 or len(self._owed) < self.depth

    def _advance(self, beat: Beat | None, rst: bool) -> None:
        self._cut_short, whole = False, self._beats_taken == self.beats - 1
        self._entered.append(beat.row if beat and whole else None)
        if rst:
            self._owed.clear()
            self._entered.clear()
            self._beats_taken = 0
        elif beat and whole:
            self._owed.append(Owed(beat.row, beat.last, self._now + self.latency))
            self._beats_taken = 0
        elif beat:
            self._cut_short = beat.last
            self._beats_taken = 0 if beat.last else self._beats_taken + 1
        if len(self._entered) == self._entered.maxlen:
            self._scores.compare(self._entered[0])
        self._now += 1

    def _compare(self, beat: Beat | None, ready: bool, offered: Owed | None) -> None:
        self._expect("short_row", self._cut_short, None)
        in_step = self._expect("s_axis_tready", ready, beat.row if beat else None)
        in_step &= self._expect("m_axis_tvalid", bool(offered), offered.row if offered else None)
        if not in_step:
            raise BenchError(f"the handshake went wrong in cycle {self._now}")
        if offered:
            self._expect("m_axis_tlast", offered.last, offered.row)
            self._compare_answer(offered.row)

    def _expect(self, name: str, level: bool, row: int | None) -> bool:
        actual, expected = str(self._port[name].value), "01"[level]
        if actual != expected:
            self._check.mismatch(row, name, expected, actual)
        return actual == expected

    def _compare_answer(self, row: int) -> None:
        rest = list(reversed(str(self._data_out.value)))

        def cut(start: int, bits: int) -> str:
            field, rest[start : start + bits] = rest[start : start + bits], "0" * bits
            return "".join(reversed(field))

        answer = cut(0, self._check.settings["output_bits"])
        scores = "".join(cut(f["start"], f["bits"]) for f in reversed(self._score_fields))
        self._check.answer(row, answer, scores or "0")
        if set(rest) != {"0"}:
            self._check.mismatch(row, "the padding of m_axis_tdata", 0, "".join(reversed(rest)))


@cocotb.test()
async def matches_model(dut: Any) -> None:
    """No row is lost, repeated, reordered or misjudged, and none waits longer than it must."""
    with checking() as check:
        link = Link(dut, check)
        await link.cycle(None, False, rst=True)
        for row in range(len(check.rows)):
            await link.send(link.split(row, last=row % 3 == 0))
        await link.drain()
        await send_with_stalls(link, len(check.rows))
        await send_short_rows(link, len(check.rows))
        await reset_in_flight(link, len(check.rows))


def any_row(link: Link, rows: int) -> list[Beat]:
    """The beats of a row drawn at random."""
    return link.split(link.rng.randrange(rows), link.rng.random() < 0.5)


async def send_with_stalls(link: Link, rows: int) -> None:
    """A slow sender, a receiver slow enough to fill the queue, and both at once."""
    slow = 1 - 1 / (3 * link.beats)
    for pause, stall in [(0.5, 0), (0, slow), (0.3, 0.5), (0.3, slow)]:
        for _ in range(2 * link.depth + max(2, 32 // link.beats)):
            await link.send(any_row(link, rows), pause, stall)
    await link.drain()


async def send_short_rows(link: Link, rows: int) -> None:
    """An early TLAST must drop the beats of its own row, and no others."""
    for length in sorted({1, link.beats // 2, link.beats - 1} - {0, link.beats}):
        *first, final = any_row(link, rows)[:length]
        await link.send([*first, final._replace(last=True), *any_row(link, rows)], stall=0.5)
    await link.drain()


async def reset_in_flight(link: Link, rows: int) -> None:
    """One cycle of reset must drop all that is inside, and the beat that is offered in it.

    A bit that ignores the reset shows only if it is set then. So a reset finds a row in each stage,
    and the rows inside and the beats taken at each power of two.
    """

    async def fill(count: int) -> None:
        for _ in range(count):
            await link.send(any_row(link, rows), stall=1)

    async def reset(offered: Beat | None = None) -> None:
        await link.cycle(offered, False, rst=True)
        await fill(link.depth)
        await link.drain()

    for wait in range(link.latency):
        await fill(1)
        await link.idle(wait, take=False)
        await reset()
    for inside in _powers_of_two(link.depth):
        await fill(inside)
        await link.idle(link.latency, take=False)
        await reset()
    for taken in _powers_of_two(link.beats - 1):
        await link.send(any_row(link, rows)[:taken])
        await reset()
    for taken in sorted({0, link.beats - 1}):
        *first, final = any_row(link, rows)[: taken + 1]
        await link.send(first)
        await reset(final._replace(last=True))


def _powers_of_two(most: int) -> list[int]:
    """Those up to `most`, and `most` itself."""
    return sorted({most, *(1 << bit for bit in range(most.bit_length()))})
