"""A built board in a simulator, behind a pseudo-terminal that stands in for its serial port."""

import os
import random
import select
import subprocess
import threading
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from lut2hw.errors import InputError, ToolError
from lut2hw.external import simulators
from lut2hw.external.process import cores, run_program, started
from lut2hw.external.simulators import Simulator
from lut2hw.flow import icarus
from lut2hw.flow.board.description import Board
from lut2hw.flow.design import Design
from lut2hw.flow.families import cell_models, model_defines
from lut2hw.flow.verilator import UNOPTIMISED
from lut2hw.progress import task
from lut2hw.templates import render

# The bench's commands, beside the bytes to send.
_IDLE, _REPORT, _PRESS = 0x100, 0x101, 0x102
_BATCH_BYTES, _IDLE_BYTES = 64, 8
_POLL_SECONDS = 0.05
_TOP = "lut2hw_emulator"


@dataclass
class Emulator:
    """Open `port` as the board's. Each byte either way has a chance `noise` of being spoilt.

    `faults` counts the bytes that were "corrupted", "dropped" or "added". `error` says why the
    simulation ended, if it has.
    """

    port: str
    simulator: str
    noise: float = 0
    faults: dict[str, int] = field(default_factory=dict)
    error: str | None = None
    pressed: threading.Event = field(default_factory=threading.Event)

    def press_reset(self) -> None:
        """Press the board's button, before any byte that is written after this."""
        self.pressed.set()

    def spoil(self, data: bytes, rng: random.Random) -> bytes:
        """What the other end of a noisy line gets."""
        spoilt = bytearray()
        for byte in data:
            if rng.random() >= self.noise:
                spoilt.append(byte)
                continue
            other = byte ^ rng.randrange(1, 256)
            choices = {"corrupted": [other], "dropped": [], "added": [byte, other]}
            fault = rng.choice(list(choices))
            self.faults[fault] = self.faults.get(fault, 0) + 1
            spoilt.extend(choices[fault])
        return bytes(spoilt)


@contextmanager
def emulating(
    design: Design, board: Board, *, sim: str, busy_bytes: int, noise: float = 0, seed: int = 0
) -> Iterator[Emulator]:
    """Simulate a board's top module, until the line has been quiet for `busy_bytes` each time."""
    if not 0 <= noise < 1:
        raise InputError(f"noise is a chance from 0 up to 1, not {noise!r}")
    simulator = simulators.require(sim)
    bench = render("board/emulator.v", top=design.top, name=_TOP, board=board.surroundings)
    design = replace(design, top=_TOP, files={**design.files, "emulator.v": bench.encode()})
    with ExitStack() as stack:
        folder = stack.enter_context(design.laid_out())
        with task(f"Compiling with {simulator}"):
            command = _build(simulator, design, folder)
        child = stack.enter_context(started(command, folder, simulator.environment))
        ours, theirs = os.openpty()
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        emulator, stop = Emulator(os.ttyname(theirs), str(simulator), noise), threading.Event()
        arguments = (emulator, child, ours, busy_bytes, random.Random(seed), stop)
        pump = threading.Thread(target=_pump, args=arguments, daemon=True)
        pump.start()
        stack.callback(pump.join)
        stack.callback(child.kill)
        stack.callback(stop.set)
        try:
            yield emulator
        finally:
            # To the host this looked like a silent board, which would hide the cause.
            if emulator.error:
                raise ToolError(emulator.error)


def _pump(
    emulator: Emulator,
    child: "subprocess.Popen[bytes]",
    terminal: int,
    busy_bytes: int,
    rng: random.Random,
    stop: threading.Event,
) -> None:
    """Carry bytes both ways. Simulated time stands still while nothing can happen."""
    assert child.stdin and child.stdout
    owed = 0
    while not stop.is_set():
        commands = [_IDLE] * _IDLE_BYTES if owed > 0 else []
        owed -= len(commands)
        if select.select([terminal], [], [], 0 if commands else _POLL_SECONDS)[0]:
            commands, owed = list(emulator.spoil(os.read(terminal, _BATCH_BYTES), rng)), busy_bytes
        if emulator.pressed.is_set():
            emulator.pressed.clear()
            commands.insert(0, _PRESS)
        with suppress(BrokenPipeError):
            os.write(child.stdin.fileno(), b"".join(b"%x\n" % c for c in [*commands, _REPORT]))
        line = child.stdout.readline().decode(errors="replace")
        try:
            sent = bytes.fromhex(line[: line.index(".")])
        except ValueError:
            emulator.error = f"the simulated board sent {line.strip() or 'nothing more'!r:.200}"
            return
        owed = max(owed, _IDLE_BYTES) if sent else owed
        with suppress(BlockingIOError):  # Nobody reads, so the bytes are lost, as on a wire.
            os.write(terminal, emulator.spoil(sent, rng))


def _build(simulator: Simulator, design: Design, folder: Path) -> list[str]:
    """Compile the files in `folder`, and give the command that simulates them there."""
    if simulator.name == "icarus":
        return ["vvp", "-n", icarus.build(simulator, design, folder, waves=False)[-1]]
    command = [str(simulator.program), "--binary", "--top-module", design.top, "-o", "board"]
    command += ["-j", str(cores()), "-MAKEFLAGS", " ".join(UNOPTIMISED), "--timescale", "1ns/1ps"]
    command += ["-Wno-fatal", "-Wno-lint", "-Wno-style", *design.files]
    command += [f"-D{name}" for name in model_defines(design.target)]
    for model in cell_models(design.target):
        command += [f"-I{model.parent}", "-v", str(model)]
    status, log = run_program(command, folder, simulator.environment)
    if status:
        raise ToolError(
            f"{simulator} cannot build the board's design; try `--sim icarus`:\n{log[-2000:]}"
        )
    return [str(folder / "obj_dir" / "board")]
