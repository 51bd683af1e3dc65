"""Reads BLIF (Berkeley Logic Interchange Format, 1992), with what Yosys and VTR add to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from lut2hw.errors import InputError, suggest
from lut2hw.files import read_text
from lut2hw.formats.circuit import Circuit, model_reader
from lut2hw.formats.covers import cover_gates, cover_table
from lut2hw.formats.nets import BUFFER, FALSE, TRUE, Function, Nets
from lut2hw.formats.order import topological_order
from lut2hw.formats.text import error_at, quoted, sequential, tidied
from lut2hw.limits import MAX_FLATTENED_SIZE, check_limit

_LIBRARY = "needs a cell library; write the circuit with .names (`unmap` in ABC, `synth` in Yosys)"
_REFUSED = {
    ".latch": sequential("a .latch"),
    ".mlatch": sequential("an .mlatch"),
    ".start_kiss": sequential("a state machine"),
    ".gate": f".gate {_LIBRARY}",
    ".blackbox": f"a .blackbox has no logic, so it {_LIBRARY}",
    ".search": ".search is not followed; append that file's models to this one",
}
# Timing and annotations, none of which changes the function.
_IGNORED = frozenset(
    """.area .delay .wire .wire_load_slope .input_arrival .default_input_arrival .output_required
    .default_output_required .input_drive .default_input_drive .max_input_load
    .default_max_input_load .output_load .default_output_load .and_gate_delay .clock .cycle
    .clock_event .attr .attrib .param .cname""".split()  # noqa: SIM905
)
_KEYWORDS = (".model", ".inputs", ".outputs", ".names", ".subckt", ".conn", ".exdc", ".end")
_YOSYS_CONSTANTS = {"$false": FALSE, "$true": TRUE, "$undef": FALSE}


class _Instance(NamedTuple):
    line: int
    model: str
    actual: dict[str, int]


@dataclass
class _Model:
    """`refusal` counts only if the model turns out to be used."""

    line: int
    nets: Nets = field(default_factory=Nets)
    instances: list[_Instance] = field(default_factory=list)
    refusal: InputError | None = None


def parse_blif(text: str) -> Circuit:
    """The first model that no other uses, flattened. External don't-cares are left unused."""
    models = _read_models(text)
    used = {instance.model for model in models.values() for instance in model.instances}
    top = next((name for name in models if name not in used), next(iter(models)))
    _check_hierarchy(models, top)
    nets = _flattened(models, top)
    return Circuit(nets.logic(), *nets.port_names())


load = model_reader(lambda path: parse_blif(read_text(path)))


def _statements(text: str) -> Iterator[tuple[int, list[str], str]]:
    """For each line that starts with a dot: its number, its words, and the lines up to the next."""
    before, *blocks = ("\n" + tidied(text)).split("\n.")
    _refuse_text(before, 0)
    line = before.count("\n") + 1
    for block in blocks:
        first, _, body = block.partition("\n")
        yield line, ("." + first).split(), body
        line += block.count("\n") + 1


def _refuse_text(text: str, first_line: int) -> None:
    for line, content in enumerate(text.split("\n"), first_line):
        if content.strip():
            raise error_at(line, f"{quoted(content)} is neither a command nor a row of a .names")


def _read_models(text: str) -> dict[str, _Model]:
    models: dict[str, _Model] = {}
    tables: dict[tuple[int, str], Function] = {}
    model, skipping = None, False
    for line, words, body in _statements(text):
        keyword = words.pop(0)
        if keyword == ".model" or not models:
            name = " ".join(words) if keyword == ".model" else ""
            if name in models:
                raise error_at(
                    line, f"the model {quoted(name)} is already on line {models[name].line}"
                )
            model = models[name] = _Model(line)
            skipping = False
        if model is None:
            raise error_at(line, f"{quoted(keyword)} comes after .end, outside any .model")
        if keyword == ".end":
            model = None
        elif skipping:
            continue
        elif keyword == ".names":
            _add_names(model.nets, line, words, body, tables)
            continue
        elif keyword in _REFUSED:
            model.refusal, skipping = error_at(line, _REFUSED[keyword]), True
            continue
        elif keyword == ".exdc":
            skipping = True
        elif keyword != ".model" and keyword not in _IGNORED:
            _add_command(model, line, keyword, words)
        _refuse_text(body, line + 1)
    if not models:
        raise InputError("the file holds no model")
    return models


def _add_command(model: _Model, line: int, keyword: str, words: list[str]) -> None:
    nets = model.nets
    if keyword == ".inputs":
        nets.add_inputs(nets.named(words), line)
    elif keyword == ".outputs":
        nets.outputs += nets.named(words)
    elif keyword == ".conn":
        if len(words) != 2:
            raise error_at(line, "expected `.conn SOURCE TARGET`")
        source, target = nets.named(words)
        nets.drive(target, [source], BUFFER, line)
    elif keyword == ".subckt":
        pairs = dict(word.partition("=")[::2] for word in words[1:])
        if len(pairs) != len(words) - 1 or not all(pairs.values()):
            raise error_at(line, "expected `.subckt MODEL port=net ...`, with each port once")
        actual = dict(zip(pairs, nets.named(pairs.values()), strict=True))
        model.instances.append(_Instance(line, words[0], actual))
    else:
        known = [*_KEYWORDS, *_REFUSED, *sorted(_IGNORED)]
        raise error_at(line, f"unknown command {quoted(keyword)}. {suggest(keyword, known)}")


def _add_names(
    nets: Nets, line: int, words: list[str], body: str, tables: dict[tuple[int, str], Function]
) -> None:
    """`tables` remembers covers by their text, for most files repeat a few."""
    if not words:
        raise error_at(line, ".names needs the name of its output")
    reads = nets.named(words)
    net = reads.pop()
    if (table := tables.get((len(reads), body))) is None:
        cubes, value = _cover(body, len(reads), line + 1)
        if not (table := cover_table(cubes, len(reads), value)):
            nets.drive(net, *cover_gates(nets, reads, cubes, value, line), line)
            return
        tables[len(reads), body] = table
    nets.drive(net, reads, table, line)


def _cover(body: str, arity: int, first_line: int) -> tuple[list[str], bool]:
    """The cubes, and the output inside them."""
    cubes, value = [], None
    for line, content in enumerate(body.split("\n"), first_line):
        if not (row := "".join(content.split())):
            continue
        if len(row) != arity + 1 or row.strip("01-") or row[-1] == "-":
            expected = f"{arity} inputs (0, 1 or -) and an output (0 or 1)"
            raise error_at(line, f"expected a row of {expected}, not {quoted(content)}")
        if value not in (None, row[-1]):
            raise error_at(line, "the rows of one .names must all give 1, or all give 0")
        value = row[-1]
        cubes.append(row[:-1])
    return cubes, value != "0"


def _check_hierarchy(models: dict[str, _Model], top: str) -> None:
    """Refuse what cannot be flattened, and measure the rest before it is."""
    names = list(models)
    number = {name: index for index, name in enumerate(names)}
    uses = [[number[i.model] for i in m.instances if i.model in number] for m in models.values()]

    def recursion(index: int) -> InputError:
        return error_at(models[names[index]].line, f"the model {quoted(names[index])} uses itself")

    size: dict[str, int] = {}
    for index in topological_order(uses, [number[top]], recursion):
        model, nets = models[names[index]], models[names[index]].nets
        if model.refusal:
            raise model.refusal
        for line, name, _ in model.instances:
            if name not in models:
                raise error_at(line, f"the file has no model {quoted(name)}, so it {_LIBRARY}")
        added = sum(size[instance.model] for instance in model.instances)
        check_limit(added, MAX_FLATTENED_SIZE, "nets, pins and table words in flattened .subckts")
        if names[index] != top:
            own = sum(len(r) + len(f.words) // 8 for r, f, _ in nets.drivers.values() if f)
            size[names[index]] = 1 + added + len(nets) + own


def _flattened(models: dict[str, _Model], top: str) -> Nets:
    for model in models.values():
        model.nets.imply(_YOSYS_CONSTANTS)
    ports = {name: {*m.nets.inputs, *m.nets.outputs} for name, m in models.items()}
    labels = cache(lambda name: models[name].nets.names())
    flat, waiting = models[top].nets, list(models[top].instances)
    while waiting:
        line, name, actual = waiting.pop()
        inner, bound = models[name].nets, {}
        for port, net in actual.items():
            if inner.by_name.get(port) not in ports[name]:
                raise error_at(line, f"the model {quoted(name)} has no port {quoted(port)}")
            bound[inner.by_name[port]] = net
        if loose := [labels(name)[net] for net in inner.inputs if net not in bound]:
            raise error_at(line, f"the input {quoted(loose[0])} of {quoted(name)} is not connected")
        outer = {n: bound[n] if n in bound else flat.new(text) for n, text in labels(name).items()}
        for net, (reads, function, own_line) in inner.drivers.items():
            if function:
                pins = [outer[read] for read in reads]
                flat.drive(outer[net], pins, function, line if net in bound else own_line)
        for nested in models[name].instances:
            waiting.append(nested._replace(actual={p: outer[n] for p, n in nested.actual.items()}))
    return flat
