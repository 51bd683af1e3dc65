"""Checks a folded classifier against the vector file, cycle by cycle. It gives no lessons."""

from typing import Any

import cocotb
import stream_bench
from checking import Check, checking, find
from stream_bench import Beat, any_row


class FoldedLink(stream_bench.Link):
    """A row's last beat is held for a stated time, or for whole rounds more while it bleaches."""

    def __init__(self, dut: Any, check: Check) -> None:
        super().__init__(dut, check)
        self.fold, self._held = check.settings["fold"], 0
        self.latency -= self.fold["hold"] - 1
        for name in ("s_axis_tuser", "peek_address"):
            if (port := find(dut, name)) is not None:
                port.value = 0

    async def cycle(self, beat: Beat | None, take: bool, rst: bool = False) -> bool:
        went = await super().cycle(beat, take, rst)
        self._held *= not rst
        return went

    def is_ready(self, beat: Beat | None) -> bool:
        early = self._beats_taken < self.beats - 1
        if early or beat is None or len(self._owed) == self.depth:
            self._held = 0
            return early
        self._held += 1
        rounds, rest = divmod(self._held - self.fold["hold"], self.fold["repeat"] or 1)
        if rounds < 0 or rest:
            return False
        ready = rounds == self.fold["most_rounds"] - 1 or self._port["s_axis_tready"].value == 1
        self._held *= not ready
        return ready


@cocotb.test()
async def matches_model(dut: Any) -> None:
    """No row is lost, repeated, reordered or misjudged, and each takes the cycles stated."""
    with checking() as check:
        link, rows = FoldedLink(dut, check), len(check.rows)
        await link.cycle(None, False, rst=True)
        for row in range(rows):
            await link.send(link.split(row, last=row % 3 == 0))
        await link.drain()
        await stream_bench.send_with_stalls(link, rows)
        await stream_bench.send_short_rows(link, rows)
        await stream_bench.reset_in_flight(link, rows)
        await reset_while_held(link, rows)


async def reset_while_held(link: FoldedLink, rows: int) -> None:
    """A row that is cut off by a reset must leave nothing behind in the next row's scores."""
    for cycles in sorted({1, link.fold["hold"] // 2, link.fold["hold"] - 1}):
        *first, final = any_row(link, rows)
        await link.send(first)
        for _ in range(cycles):
            await link.cycle(final, True)
        await link.cycle(final, False, rst=True)
        await link.send(any_row(link, rows))
        await link.drain()
