"""Predicts, verifies and learns on a board, through its serial port."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lut2hw.data import load_dataset
from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming
from lut2hw.flow.board.built import BUILD_FILE, Built
from lut2hw.flow.board.emulator import Emulator, emulating
from lut2hw.flow.board.host import TIMEOUT, Link, lesson_frames, opened
from lut2hw.flow.project import Project
from lut2hw.flow.reports import save_report
from lut2hw.flow.stimulus import RANDOM_ROWS, stimulus
from lut2hw.flow.verify import check_generation, given_rows
from lut2hw.hdl.board.protocol import USUAL_BAUD, Kind, bits_read, bytes_for
from lut2hw.hdl.folded.core import lesson_bits
from lut2hw.hdl.folded.plan import Folder
from lut2hw.model import Model, Vote
from lut2hw.model.teaching import taught, with_entries
from lut2hw.progress import task
from lut2hw.workflow.evaluate import true_classes

_MISMATCHES_SHOWN = 10
_BATCH_BITS = 1 << 24
# Replies still come after a frame's last byte, however quick the core is.
_QUIET_BYTES = 16


@dataclass(frozen=True)
class BoardCheck:
    """What `verify_on_board` found. It is true only if it `passed`.

    `kinds` counts the rows by where they came from. `mismatches` has the first few wrong rows,
    counted from 1, with the expected and the actual answer. `resent` counts requests.
    """

    passed: bool
    port: str
    rows: int
    kinds: dict[str, int]
    wrong_rows: int
    mismatches: tuple[tuple[int, str, str], ...]
    resent: int
    model_hash: str
    seconds: float

    def __bool__(self) -> bool:
        return self.passed

    def summary(self) -> str:
        """The result in words."""
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.kinds.items())
        rows = f"{self.rows:,} rows ({kinds}); {self.resent:,} were sent again"
        if self.passed:
            return f"Passed: the board on {self.port} equals the model on {rows}"
        lines = [f"FAILED: the board on {self.port} is wrong on {self.wrong_rows:,} of {rows}"]
        lines += [f"  row {row}: got {got}, expected {due}" for row, due, got in self.mismatches]
        return "\n".join(lines)


@dataclass(frozen=True)
class Lessons:
    """`model` has the counters that were read back from the board after it learned `rows` rows.

    It is true only if they equal those that the same rows give in Python.
    """

    model: Model
    rows: int
    counter_bits: int
    full_counters: int
    passed: bool

    def __bool__(self) -> bool:
        return self.passed


def predict_on_board(
    model: Model, data: Any, port: str, *, baud: int = USUAL_BAUD, timeout: float = TIMEOUT
) -> np.ndarray:
    """As `predict`, but the answers come from a board, which must hold this model."""
    dataset = load_dataset(data, split="test", model=model)
    with naming(dataset.source):
        codes = model.encoder.quantise(dataset.features)
    with opened(port, baud, timeout) as link:
        answers = _answers(link, port, model, codes)
    if not isinstance(model.head, Vote):
        return answers
    if np.any(answers >= len(model.head.classes)):
        raise InputError(f"{port}: the board answered with no class; run `lut2hw verify --port`")
    return model.head.labels[answers]


def verify_on_board(
    project: Project | PathLike,
    port: str,
    rows: Any = None,
    *,
    random_rows: int = RANDOM_ROWS,
    seed: int = 0,
    baud: int | None = None,
    timeout: float = TIMEOUT,
) -> BoardCheck:
    """Compare a board with a project's model, on the rows that `verify` simulates.

    `baud` is by default that of the project's build. Saves `reports/verify-board.json`.
    """
    start, project = time.perf_counter(), Project.open(project)
    check_generation(random_rows, seed)
    model = project.model
    if baud is None:
        built = (project.folder / BUILD_FILE).is_file()
        baud = Built.open(project).board.uart.baud if built else USUAL_BAUD
    kinds = given_rows(model, rows) | stimulus(model, random_rows, seed)
    codes = np.concatenate(list(kinds.values()))
    with opened(port, baud, timeout) as link:
        actual = _answers(link, port, model, codes).reshape(len(codes), -1)
    expected = model.answers_for_codes(codes).reshape(len(codes), -1)
    wrong = np.flatnonzero(np.any(actual != expected, axis=1)).tolist()
    result = BoardCheck(
        passed=not wrong,
        port=port,
        rows=len(codes),
        kinds={kind: len(part) for kind, part in kinds.items()},
        wrong_rows=len(wrong),
        mismatches=tuple(
            (row + 1, "".join(map(str, expected[row])), "".join(map(str, actual[row])))
            for row in wrong[:_MISMATCHES_SHOWN]
        ),
        resent=link.resent,
        model_hash=model.hash,
        seconds=round(time.perf_counter() - start, 2),
    )
    save_report(project, "verify-board", result)
    return result


def learn_on_board(
    model: Model, data: Any, port: str, *, baud: int = USUAL_BAUD, timeout: float = TIMEOUT
) -> Lessons:
    """Have a board that was built with `learn` count the training split, and read its counters.

    A run that was cut off goes on where it stopped, if it is given the same model and rows.
    """
    if model.counters is None or model.classes is None:
        raise InputError("only a WiSARD that has its counters can learn on the chip")
    dataset = load_dataset(data, split="train", model=model)
    with naming(dataset.source):
        codes = model.encoder.quantise(dataset.features)
        labels = dataset.required_labels()
        classes = true_classes(labels, model.classes, model.positive)
        if classes[row := int(classes.argmin())] < 0:
            raise InputError(
                f"row {row + 1}: the label {labels[row].item()!r} is no class of the model, and a "
                "board cannot add one; drop the row, or train the model with that class"
            )
    with opened(port, baud, timeout) as link:
        built_from, before = _state(link, model)
        frames, after = lesson_frames(_bodies(model, codes, classes + 1), before)
        tags = [*(frame.tag for frame in frames), after]
        done = tags.index(link.identity.lessons) if link.identity.lessons in tags else 0
        _require(link, port, built_from, tags[done])
        if not (bits := link.identity.counter_bits):
            raise InputError(f"{port}: the board's design cannot learn; build it with --learn")
        with task("Teaching the board", len(frames) - done) as advance:
            link.teach(frames[done:], bytes_for(model.output_bits), advance)
        learned = _read_counters(link, model)
        link.identity = link.identify()
        _require(link, port, built_from, after)
    lineage = {"built_from": built_from, "lessons": after, "hash": learned.hash}
    assert learned.counters
    return Lessons(
        replace(learned, origin={"source": "a board", "board": lineage}),
        len(codes),
        bits,
        int(np.sum(learned.counters.counts == (1 << bits) - 1)),
        learned.hash == taught(model, codes, classes, bits).hash,
    )


@contextmanager
def emulate(
    project: Project | PathLike,
    *,
    netlist: bool = False,
    sim: str = "icarus",
    noise: float = 0,
    seed: int = 0,
) -> Iterator[Emulator]:
    """Simulate a built project's board; what this gives has the `port` to use for it.

    With `netlist`, what Yosys makes of the design is simulated. Each byte, either way, is
    corrupted, dropped or doubled with the chance `noise`.
    """
    built = Built.open(project)
    design = built.design
    if netlist:
        from lut2hw.flow.synth import synthesized_design

        design = synthesized_design(design, None)
    busy = int(built.report["busy_bytes"]) + _QUIET_BYTES
    with emulating(design, built.board, sim=sim, busy_bytes=busy, noise=noise, seed=seed) as board:
        yield board


def _state(link: Link, model: Model) -> tuple[str, int]:
    """The hash and the lessons that the board should report, if it holds this model.

    A model that was learned on a board is there still, or else has been built anew.
    """
    match model.origin.get("board"):
        case {"built_from": str(built_from), "lessons": int(lessons), "hash": model.hash}:
            if link.identity.model_hash.hex() == built_from:
                return built_from, lessons % 2**32
    return model.hash, 0


def _require(link: Link, port: str, model_hash: str, lessons: int) -> None:
    held = link.identity.model_hash.hex()
    if held != model_hash:
        raise InputError(
            f"{port}: the board holds another model (hash {held[:12]}, not {model_hash[:12]}); "
            "build this one, and load it with `lut2hw program DIR`"
        )
    if link.identity.lessons != lessons:
        raise InputError(
            f"{port}: the board holds another model, since it has not learned the same rows; use "
            "the model that `lut2hw learn` last wrote, or start again with `lut2hw program DIR`"
        )


def _answers(link: Link, port: str, model: Model, codes: np.ndarray) -> np.ndarray:
    """What the board answers, in the form of `Model.answers_for_codes`."""
    state = _state(link, model)
    _require(link, port, *state)
    lessons = np.zeros(len(codes), int) if link.identity.counter_bits else None
    size = bytes_for(model.output_bits)
    with task("Asking the board", len(codes)) as advance:
        replies = link.ask(Kind.PREDICT, _bodies(model, codes, lessons), size, advance)
    # It may have been programmed again meanwhile.
    link.identity = link.identify()
    _require(link, port, *state)
    bits = _bits_of(replies, size)[:, : model.output_bits]
    return bits @ (1 << np.arange(bits.shape[1])) if isinstance(model.head, Vote) else bits


def _bodies(model: Model, codes: np.ndarray, lessons: np.ndarray | None) -> list[bytes]:
    """For each row the bits that the model reads and, for a board that learns, its lesson."""
    read, bodies = bits_read(model), []
    step = max(1, _BATCH_BITS // model.encoder.input_bits)
    for start in range(0, len(codes), step):
        bits = model.encoder.port_bits(codes[start : start + step])[:, read]
        if lessons is not None:
            own = lessons[start : start + step, None] >> np.arange(lesson_bits(model))
            bits = np.hstack([bits, own & 1])
        bodies += [bytes(row) or b"\0" for row in np.packbits(bits, axis=1, bitorder="little")]
    return bodies


def _bits_of(replies: list[bytes], size: int) -> np.ndarray:
    octets = np.frombuffer(b"".join(replies), np.uint8).reshape(len(replies), size)
    return np.unpackbits(octets, axis=1, bitorder="little")


def _read_counters(link: Link, model: Model) -> Model:
    """A peek gives a word from each lane, and that has a counter for each RAM of the step."""
    bits = link.identity.counter_bits
    plan = Folder(model, bits, writable=True).plan(link.identity.fold)
    banks = [lane.stores[0].banks[0] for lane in plan.lanes]
    depth, size = max(bank.depth for bank in banks), bytes_for(sum(b.width for b in banks))
    with task("Reading the counters", depth) as advance:
        words = _bits_of(link.ask(Kind.PEEK, [b""] * depth, size, advance), size)
    by_ram: dict[int, np.ndarray] = {}
    for lane, bank in zip(plan.lanes, banks, strict=True):
        rams = lane.signals[:, lane.pins :] - plan.logic.n_inputs
        own, words = words[: bank.depth, : bank.width], words[:, bank.width :]
        counters = own.reshape(lane.steps, -1, rams.shape[1], bits) @ (1 << np.arange(bits))
        by_ram |= {ram: counters[step, :, field] for (step, field), ram in np.ndenumerate(rams)}
    full = [by_ram[ram] for ram in range(len(by_ram))]
    return with_entries(model, list(map(np.flatnonzero, full)), [c[c > 0] for c in full])
