"""Options that several commands share, and options made from a dataclass's fields."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

import click

from lut2hw.cli.completion import Completing
from lut2hw.words import comma_list

if TYPE_CHECKING:
    from lut2hw.data import Dataset
    from lut2hw.model import Model

Callback = Callable[..., None]

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def output_option(metavar: str, what: str) -> Callable[[Callback], Callback]:
    """The `-o` option."""
    return click.option("-o", "--output", required=True, metavar=metavar, help=f"{what} to write.")


_DATA_OPTIONS: dict[str, dict[str, Any]] = {
    "label": {
        "metavar": "COLUMN",
        "help": "The label's column, by name or by number from 1, or its array in an NPZ file.",
    },
    "drop": {"metavar": "COLUMNS", "multiple": True, "help": "Leave these columns out."},
    "text": {"metavar": "COLUMNS", "multiple": True, "help": "Read these columns as categories."},
    "header": {
        "metavar": "LINE",
        "type": click.IntRange(min=0),
        "help": "The header's line, or 0 for none, where the file leaves a doubt.",
    },
    "decimal": {
        "type": click.Choice([".", ","]),
        "help": "The decimal mark, where the file leaves a doubt.",
    },
    "split": {"type": click.Choice(["train", "test"]), "help": "Read this split, not the usual."},
}


@dataclasses.dataclass(frozen=True)
class DataArgument:
    """A source of data and the options on how to read it."""

    source: str
    options: dict[str, Any]

    def load(self, model: "Model | None" = None, *, to_learn: bool = False) -> "Dataset":
        """The test split for a model; the training split without one, or `to_learn` from."""
        from lut2hw.data import load_dataset

        options = {"split": "train" if model is None or to_learn else "test", **self.options}
        return load_dataset(self.source, model=model, **options)

    def pieces(self, model: "Model") -> Iterator["Dataset"]:
        """The test split for a model, read a piece at a time."""
        from lut2hw.data import load_pieces

        return load_pieces(self.source, model, **self.options)


def data_options(command: Callback) -> Callback:
    """Add the options on reading data, and join them with each source in a DataArgument."""

    @wraps(command)
    def joined(**others: Any) -> None:
        options = {name: others.pop(name) for name in _DATA_OPTIONS}
        given = {name: value for name, value in options.items() if value not in (None, ())}
        sources = [name for name in ("data", "training_data") if others.get(name) is not None]
        if given and not sources:
            raise click.UsageError(f"--{next(iter(given))} says how to read --data; give that too.")
        for name in given.keys() & {"drop", "text"}:
            given[name] = [column for text in given[name] for column in comma_list(text)]
        command(**others | {name: DataArgument(others[name], given) for name in sources})

    for name, settings in reversed(_DATA_OPTIONS.items()):
        click.option(f"--{name}", **settings)(joined)
    return joined


def lossy_options(command: Callback) -> Callback:
    """Add the steps that may change predictions, and the data on which to count the changes."""
    options = (
        click.option("--inputs", metavar="FORMAT", help="A new port format, such as u8 or s15.10."),
        click.option("--bleach", type=int, metavar="LEVEL", help="Fix a WiSARD's bleaching level."),
        click.option("--data", metavar="DATA", help="Count the predictions that change on it."),
    )
    command = data_options(command)
    for option in reversed(options):
        command = option(command)
    return command


def learning_options(command: Callback) -> Callback:
    """Add the options of a WiSARD that learns on the chip."""
    bits = "The width of counters that learn; by default 8, or what they need."
    click.option("--counter-bits", type=int, metavar="N", help=bits)(command)
    return click.option("--learn", is_flag=True, help="Let a WiSARD learn on the chip.")(command)


def link_options(command: Callback) -> Callback:
    """Add the options that reach a board."""
    options = (
        click.option("--port", metavar="DEVICE", help="The serial port of a programmed board."),
        click.option("--baud", type=int, metavar="RATE", help="The rate that it was built for."),
        click.option("--timeout", type=float, metavar="SECONDS", help="Give up on a silent board."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def refuse_given(options: dict[str, Any], reason: str) -> None:
    """Refuse any of these options that the user gave."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, so that the library's defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not None}


class FieldsCommand(click.Command):
    """A command that also has an option for each field of a dataclass, imported when needed."""

    def __init__(self, *arguments: Any, record: Callable[[], type], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._record: Callable[[], type] | None = record

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if self._record is not None:
            # After -o, and before the options that all commands share.
            place = next(i for i, each in enumerate(self.params) if each.name == "output") + 1
            self.params[place:place] = _field_options(self._record())
            self._record = None
        return super().get_params(ctx)


class _Validated(Completing):
    """Text that pydantic converts to a field's declared type."""

    def __init__(self, annotation: Any, name: str) -> None:
        self.annotation, self.name = annotation, name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(self.annotation).validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input should", "it should")
            self.fail(f"{value!r}: {reason.removeprefix('Value error, ')}.", param, ctx)


def _field_options(record: type) -> Iterator[click.Option]:
    from pydantic.fields import FieldInfo

    declared, plain = get_type_hints(record, include_extras=True), get_type_hints(record)
    depth = {name: -i for i, base in enumerate(record.__mro__) for name in base.__dict__}
    # A learner's own options come before those that all learners have.
    for field in sorted(dataclasses.fields(record), key=lambda field: -depth.get(field.name, 0)):
        flag = "--seed" if field.name == "random_state" else "--" + field.name.replace("_", "-")
        text = FieldInfo.from_annotation(declared[field.name]).description or ""
        if field.default not in (None, False, ()) or type(field.default) in (int, float):
            shown = field.default if isinstance(field.default, tuple) else [field.default]
            text += f"  [default: {','.join(map(str, shown))}]"
        kinds = _alternatives(plain[field.name])
        if kinds == [bool]:
            switch = flag if field.default is False else f"{flag}/--no-{flag[2:]}"
            yield click.Option([switch, field.name], is_flag=True, default=None, help=text)
        else:
            kind = _Validated(declared[field.name], "value")
            metavar = "|".join(dict.fromkeys(map(_placeholder, kinds)))
            yield click.Option([flag, field.name], type=kind, metavar=metavar, help=text)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) in (None, Literal, tuple, list, dict):
        return [] if annotation is type(None) else [annotation]
    return [kind for branch in get_args(annotation) for kind in _alternatives(branch)]


def _placeholder(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "|".join(map(str, get_args(kind)))
    if get_origin(kind) is not None:
        return "N,N,..." if get_args(kind)[0] is int else "A,B,..."
    return {int: "N", float: "X", str: "TEXT", Path: "FILE"}.get(kind, "VALUE")
