"""Runs programs whose output is followed while they run, and that never outlive their caller."""

import os
import select
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from lut2hw.errors import ToolError

_GRACE_SECONDS = 2

Command = Sequence[str | Path]


def run_program(command: Command, folder: Path, environment: Mapping[str, str]) -> tuple[int, str]:
    """The exit status and the output, both streams in one, of a command run in `folder`."""
    with started(command, folder, environment) as child:
        return finish([child])[0]


@contextmanager
def started(
    command: Command, folder: Path, environment: Mapping[str, str]
) -> Iterator["subprocess.Popen[bytes]"]:
    """A running command, which is stopped on the way out. Its input stays open until `finish`."""
    try:
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except OSError as error:
        raise ToolError(f"{command[0]}: cannot be run: {error.strerror}") from None
    with child:
        try:
            yield child
        finally:
            _stop(child)


def finish(
    children: Sequence["subprocess.Popen[bytes]"],
    on_output: Callable[[str], None] | None = None,
    patience: float | None = None,
) -> list[tuple[int, str]]:
    """End the children's input, and wait for the exit status and the output of each.

    `on_output` gets the output as it comes. Raises `TimeoutError` after `patience` seconds of none.
    """
    outputs: dict[int, list[bytes]] = {}
    for child in children:
        assert child.stdin and child.stdout
        child.stdin.close()
        outputs[child.stdout.fileno()] = []
    running = list(outputs)
    while running:
        ready, _, _ = select.select(running, [], [], patience)
        if not ready:
            raise TimeoutError
        for stream in ready:
            outputs[stream].append(piece := os.read(stream, 1 << 16))
            if not piece:
                running.remove(stream)
            elif on_output:
                on_output(piece.decode(errors="replace"))
    return [
        (child.wait(), b"".join(pieces).decode(errors="replace"))
        for child, pieces in zip(children, outputs.values(), strict=True)
    ]


def reasons_in(log: str, marker: str = "ERROR") -> str:
    """Why a program failed: the first lines of its log that have the marker, or else the last."""
    lines = log.splitlines()
    return "\n".join([line for line in lines if marker in line][:10] or lines[-10:])


def cores() -> int:
    """How many programs are worth running at once."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    """Ask first, so that `make` can stop its compilers."""
    child.terminate()
    try:
        child.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
