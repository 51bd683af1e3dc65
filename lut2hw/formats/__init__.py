"""Other tools' files, one format a module. A module is imported only when a file needs it."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming, read_bytes, unpacked_name, write_atomically

if TYPE_CHECKING:
    from lut2hw.model import Model

__all__ = ["READERS", "WRITERS", "Reader", "as_model", "call_reader", "export_model", "load_model"]


@dataclass(frozen=True)
class Reader:
    """A format that `load_model` reads.

    `function` is "module:name" of a `(path, *, options...) -> Model`, whose keyword parameters are
    the fields of `options.ImportOptions` that apply. `signature` is a regular expression for the
    start of the content; it decides where the suffix does not.
    """

    name: str
    function: str
    suffixes: tuple[str, ...]
    signature: bytes | None = None


_COMMENTS = rb"(?:\xef\xbb\xbf)?(?:\s|#.*)*+"

READERS = (
    Reader("lut2hw", "lut2hw.model:Model.load", (".lut2hw",), rb"(?s)PK\x03\x04.{26}model\.json"),
    Reader("AIGER", "lut2hw.formats.aiger:load", (".aig", ".aag"), rb"a[ai]g \d"),
    Reader(
        "BLIF", "lut2hw.formats.blif:load", (".blif", ".eblif"), _COMMENTS + rb"\.(model|inputs)\s"
    ),
    Reader("PLA", "lut2hw.formats.pla:load", (".pla",), _COMMENTS + rb"\.(i|o|type)\s"),
    Reader(
        "BENCH", "lut2hw.formats.bench:load", (".bench",), _COMMENTS + rb"(?i:in|out)(?i:put)\s*\("
    ),
    Reader(
        "checkpoint or pickle",
        "lut2hw.formats.checkpoint:load",
        (".pt", ".pth", ".ckpt", ".pkl", ".pickle"),
        rb"(?s)\x80[\x02-\x05]|PK\x03\x04.{26}.{0,255}/data\.pkl",
    ),
    Reader("JSON", "lut2hw.formats.json_file:load", (".json",), rb'(\xef\xbb\xbf)?\s*\{\s*"'),
    Reader("NPZ", "lut2hw.formats.tables_npz:load", (".npz",), rb"(?s)PK\x03\x04.{26}\w+\.npy"),
    Reader(
        "YAML",
        "lut2hw.formats.tables_yaml:load",
        (".yaml", ".yml"),
        _COMMENTS + rb"(---|features:|tables:)",
    ),
)

WRITERS = {
    ".aig": "lut2hw.formats.aiger:export",
    ".aag": "lut2hw.formats.aiger:export_ascii",
    ".blif": "lut2hw.formats.blif_writer:export",
    ".c": "lut2hw.formats.c:export",
    ".dot": "lut2hw.formats.dot:export",
}
"""By suffix, "module:name" of a `(model, name) -> bytes | str`; `name` is the file's stem."""

_SIGNATURE_BYTES = 1 << 16


def load_model(path: PathLike, **options: Any) -> "Model":
    """Read any model file. `options` are the fields of `options.ImportOptions`."""
    given = {name: value for name, value in options.items() if value is not None}
    if given:
        from lut2hw.formats.options import checked

        given = checked(given)
    with naming(path):
        reader = _reader_for(path)
        names = given.pop("class_names", None)
        model = call_reader(resolve_name(reader.function), reader.name, path, **given)
        if names is None:
            return model
        from lut2hw.formats.class_names import with_class_names

        return with_class_names(model, names)


def as_model(source: Any) -> "Model":
    """The Model that this is, that a fitted estimator holds, or that a file holds."""
    from lut2hw.model import Model

    if isinstance(source, str | os.PathLike):
        return load_model(source)
    if isinstance(model := getattr(source, "model_", source), Model):
        return model
    raise InputError(
        "expected a Model, a model's file or a fitted lut2hw estimator, not this "
        f"{type(source).__name__}; `fit` an estimator first, and give a tree to `from_sklearn`"
    )


def call_reader(
    function: Callable[..., "Model"], kind: str, /, *source: Any, **options: Any
) -> "Model":
    """Call a reader of `kind` files, but refuse the options for which it has no parameter."""
    parameters = inspect.signature(function).parameters.values()
    taken = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    if not takes_all and (stray := [name for name in options if name not in taken]):
        from lut2hw.formats.options import flag

        raise InputError(
            f"{flag(stray[0])} does not apply to {kind} files, which take "
            f"{', '.join(map(flag, taken)) or 'no import options'}; leave it out"
        )
    return function(*source, **options)


def export_model(model: "Model | PathLike", path: PathLike) -> None:
    """Write the whole classifier, atomically, in the format that the file's suffix names."""
    model, file = as_model(model), Path(path)
    with naming(path):
        if file.suffix.lower() not in WRITERS:
            raise InputError(f"the suffix chooses the format; use one of {', '.join(WRITERS)}")
        model.require_fixed_logic()
        write_atomically(path, resolve_name(WRITERS[file.suffix.lower()])(model, file.stem))


def _reader_for(path: PathLike) -> Reader:
    by_suffix = [reader for reader in READERS if unpacked_name(path).endswith(reader.suffixes)]
    if len(by_suffix) == 1:
        return by_suffix[0]
    if Path(path).is_dir():
        raise InputError("not a model but a folder; in a project, the model is model.lut2hw")
    if unpacked_name(path).endswith((".csv", ".tsv", ".npy")):
        raise InputError("not a model but data, which comes after the model in a command")
    start = read_bytes(path)[:_SIGNATURE_BYTES]
    for reader in by_suffix or READERS:
        if reader.signature and re.match(reader.signature, start):
            return reader
    known = ", ".join(f"{r.name} ({' '.join(r.suffixes)})" for r in by_suffix or READERS)
    raise InputError(f"not a model in any of these formats: {known}")
