"""What the circuit formats share: a Logic with named ports, to and from a Model."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from lut2hw.errors import InputError
from lut2hw.files import PathLike
from lut2hw.limits import MAX_CLASSES, MAX_FEATURE_BITS, check_limit
from lut2hw.memory import without_collections
from lut2hw.model import (
    Bits,
    Encoder,
    Feature,
    Head,
    Logic,
    LogicBuilder,
    Model,
    Op,
    PortFormat,
    Vote,
)
from lut2hw.model.arrays import owners, require, starts_of
from lut2hw.model.encoder import default_names
from lut2hw.model.expand import expand

if TYPE_CHECKING:
    from lut2hw.formats.options import OutputReading

Names = tuple[str, ...]

_MAX_SCORE_BITS = 60


@dataclass(frozen=True)
class Circuit:
    """Combinational logic, and the names of its ports where it has them."""

    logic: Logic
    input_names: Names | None = None
    output_names: Names | None = None

    @classmethod
    def of_model(cls, model: Model) -> "Circuit":
        """The whole classifier, from `in_data` to `out_data`. A bit of a word is `name[bit]`."""
        inputs = tuple(bit for feature in model.encoder.features for bit in bit_names(feature))
        if isinstance(model.head, Bits):
            outputs = model.head.names
        else:
            outputs = tuple(f"class[{bit}]" for bit in range(model.output_bits))
        logic = expand(model)
        if not inputs:
            # Unlike a port, a circuit may have no bit; a constant stands in for the unread one.
            builder = LogicBuilder(0)
            logic = builder.build(builder.add_logic(logic, [builder.add_table([], 0)])).pruned()
        return cls(logic, inputs if inputs and model.encoder.named else None, outputs)

    def renamed(self, clean: Callable[[str], str]) -> "Circuit":
        """With names cleaned, and distinct but for an output that is the input of its name."""
        inputs, outputs = self.input_names or (), self.output_names or ()
        names = distinct(map(clean, inputs + outputs))
        input_names, output_names = names[: len(inputs)], list(names[len(inputs) :])
        unpassed = dict(enumerate(inputs))
        for index, signal in enumerate(self.logic.outputs[: len(outputs)].tolist()):
            if unpassed.get(signal) == outputs[index]:
                output_names[index] = input_names[signal]
                del unpassed[signal]
        return Circuit(self.logic, input_names or None, tuple(output_names) or None)

    def to_model(
        self,
        outputs: "OutputReading" = "bits",
        classes: int | None = None,
        group: str | None = None,
    ) -> Model:
        """The Model that reads the ports as the import options of these names say."""
        require(len(self.logic.outputs) > 0, "the circuit has no outputs")
        return Model(self._encoder(group), *self._logic_and_head(outputs, classes))

    def _encoder(self, group: str | None) -> Encoder:
        count = self.logic.n_inputs
        if group is None:
            return Encoder.of_bits(distinct(self.input_names) if self.input_names else count)
        features = _words_by_name(self.input_names) if group == "names" else _words(count, group)
        starts = starts_of([feature.format.bits for feature in features])
        feature = owners(starts)
        ops, bits = np.full(count, Op.BIT), np.arange(count) - starts[feature]
        return Encoder(features, feature, ops, bits, named=group == "names")

    def _logic_and_head(self, reading: "OutputReading", classes: int | None) -> tuple[Logic, Head]:
        count = len(self.logic.outputs)
        if reading == "bits":
            require(classes is None, "--classes needs --outputs one-hot, index or scores")
            return self.logic, Bits(self.output_names)
        if reading == "index":
            return _decoded(self.logic, classes)
        if reading == "one-hot":
            message = f"{count} one-hot outputs are not {classes} classes; leave out --classes"
            require(classes in (None, count), message)
            check_limit(count, MAX_CLASSES, "classes")
            return self.logic, Vote.of_groups(range(count), np.arange(count))
        return self.logic, _score_words(count, classes, signed=reading == "signed-scores")


def model_reader(read: Callable[[PathLike], Circuit]) -> Callable[..., Model]:
    """The function that `load_model` calls for a circuit format."""

    def load(
        path: PathLike,
        *,
        outputs: "OutputReading" = "bits",
        classes: int | None = None,
        group: str | None = None,
    ) -> Model:
        with without_collections():
            return read(path).to_model(outputs, classes, group)

    return load


def distinct(names: Iterable[str]) -> Names:
    """The names, with `_2`, `_3` and so on after any that came before."""
    result = list(names)
    taken, repeats = set(result), dict.fromkeys(result, 0)
    for index, name in enumerate(result):
        repeats[name] += 1
        if repeats[name] > 1:
            while f"{name}_{repeats[name]}" in taken:
                repeats[name] += 1
            result[index] = f"{name}_{repeats[name]}"
            taken.add(result[index])
    return tuple(result)


def bit_names(feature: Feature) -> list[str]:
    """What a circuit file calls the bits of a feature."""
    if feature.format.bits == 1:
        return [feature.name]
    return [f"{feature.name}[{bit}]" for bit in range(feature.format.bits)]


def _words(count: int, group: str) -> tuple[Feature, ...]:
    fixed_point = re.match(r"\s*[usUS]\d", group)
    require(bool(fixed_point), "--group takes a fixed-point format (u8, s12.4), or `names`")
    port = PortFormat.parse(group)
    words, spare = divmod(count, port.bits)
    require(
        not spare, f"--group {port}: {count} inputs are not a whole number of {port.bits}-bit words"
    )
    return tuple(Feature(name, port) for name in default_names(words))


def _words_by_name(names: Names | None) -> tuple[Feature, ...]:
    if names is None:
        raise InputError("--group names: the inputs have no names; give a format, such as u8")
    features = []
    for word, run in groupby(names, lambda name: re.sub(r"\[\d+\]$", "", name)):
        bits = list(run)
        check_limit(len(bits), MAX_FEATURE_BITS, f"bits of {word!r}")
        in_order = bits in ([word], [f"{word}[{bit}]" for bit in range(len(bits))])
        require(in_order, f"--group names: the bits of {word!r} do not come in order from [0] up")
        features.append(Feature(word, PortFormat("u", len(bits))))
    return tuple(features)


def _decoded(logic: Logic, classes: int | None) -> tuple[Logic, Vote]:
    """A vote for each index but 0, which wins when no other does."""
    bits = len(logic.outputs)
    check_limit(bits, (MAX_CLASSES - 1).bit_length(), "bits of class index")
    classes = classes or 1 << bits
    require(classes <= 1 << bits, f"an index of {bits} bits cannot tell {classes} classes apart")
    if (bits, classes) != (1, 2):
        builder = LogicBuilder(logic.n_inputs)
        index = builder.add_logic(logic, np.arange(logic.n_inputs))
        logic = builder.build([builder.add_sparse(index, [c], "index") for c in range(1, classes)])
    return logic, Vote.of_groups(range(classes), np.arange(1, classes))


def _score_words(count: int, classes: int | None, *, signed: bool) -> Vote:
    if classes is None:
        raise InputError(f"to cut {count} outputs into score words, give their number in --classes")
    width, spare = divmod(count, classes)
    require(not spare, f"{count} outputs are not {classes} score words of one width; see --classes")
    check_limit(width, _MAX_SCORE_BITS, "bits of a score")
    weights = 1 << np.arange(width)
    if signed:
        weights[-1] *= -1
    outputs, bias = np.arange(count), np.zeros(classes, int)
    return Vote(tuple(range(classes)), bias, outputs // width, outputs, np.tile(weights, classes))
