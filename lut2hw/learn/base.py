"""What every learner shares: its options, its input checks, and `fit`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_type_hints

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from lut2hw.errors import InputError
from lut2hw.learn.encoding import Encoding, fit_encoder
from lut2hw.learn.examples import Examples
from lut2hw.learn.labels import binarise, index_classes, resolve_positive
from lut2hw.model import Label, LogicBuilder, Model, Table, Vote, as_table
from lut2hw.model.head import as_labels
from lut2hw.words import comma_list

Options = TypeVar("Options")


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return comma_list(value)
    return [value] if isinstance(value, int | float) else value


Listed = BeforeValidator(_as_list)
"""Lets an option that is a tuple also be given as one value, or as text with commas."""


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(ABC):
    """Its `fit` sets `model_`, a `Model`. `estimators` makes a scikit-learn classifier of it.

    A subclass is a dataclass like this one, and defines `_learn`. Its fields are the one
    declaration of its options: the checks in `fit`, the CLI and the YAML keys follow from them.
    `kind` is its name in `lut2hw train KIND`.
    """

    kind: ClassVar[str | None] = None

    positive: Annotated[
        tuple[Label, ...] | None,
        Listed,
        Field(description="Labels that count as 1; all others count as 0."),
    ] = None
    encoding: Annotated[
        Encoding,
        Field(description="How numbers become bits; auto is uniform for pixels, else quantile."),
    ] = "auto"
    bits_per_feature: Annotated[
        int | None,
        Field(description="Encoded bits for each number; by default 1 to 16.", ge=1, le=4096),
    ] = None
    threshold: Annotated[
        float | None,
        Field(
            description="Encode each number as one bit: is it at least this?", allow_inf_nan=False
        ),
    ] = None
    inputs: Annotated[
        str | None,
        Field(description="Port format of the numbers, such as u8 or s12.8; else from the data."),
    ] = None
    validation: Annotated[
        float,
        Field(description="Share of the rows held out, where the learner chooses.", ge=0, lt=1),
    ] = 0.1
    random_state: Annotated[
        int | None, Field(description="The seed; the same one gives the same model.", ge=0)
    ] = 0

    @abstractmethod
    def _learn(self, examples: Examples, rng: np.random.Generator) -> Model:
        """The model of examples of two or more classes. Its `origin` holds what training found.

        The options have been checked and converted. Attributes that end in `_` may be set.
        """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from rows (an array of any row shape, or a frame) and their labels."""
        checked = self.checked()
        table = _training_table(X)
        classes, labels = index_classes(self._labels(y, len(table)))
        positive = None
        if checked.positive is not None:
            positive = checked.positive = resolve_positive(checked.positive, classes)
            classes, labels = np.arange(2), binarise(classes, positive).astype(np.int32)[labels]
        model = checked._fit_model(table, labels, as_labels(classes))
        origin = {**checked._origin(), "rows": len(table), **model.origin}

        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        for name, value in vars(checked).items():
            if name.endswith("_"):
                setattr(self, name, value)
        self.model_ = replace(model, positive=positive, origin=origin)
        self.classes_ = classes
        self.n_features_in_ = table.width
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, object)
        return self

    def checked(self) -> Self:
        """An unfitted copy whose options have their declared types; refuses any that is wrong."""
        return checked_options(self)

    def _fit_model(self, table: Table, labels: np.ndarray, classes: tuple[Label, ...]) -> Model:
        encoder = fit_encoder(
            table,
            encoding=self.encoding,
            bits_per_feature=self.bits_per_feature,
            threshold=self.threshold,
            inputs=self.inputs,
        )
        if len(classes) == 1:
            return Model(
                encoder, LogicBuilder(encoder.n_bits).build([]), Vote.of_groups(classes, [])
            )
        examples = Examples.encode(encoder, table, labels, classes)
        return self._learn(examples, np.random.default_rng(self.random_state))

    def _origin(self) -> dict[str, Any]:
        return {"learner": self.kind or type(self).__name__, "options": json_options(self)}

    def _labels(self, y: Any, rows: int) -> np.ndarray:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labels = np.asarray(y)
        if labels.ndim == 2 and labels.shape[1] == 1:
            from sklearn.utils.validation import column_or_1d

            labels = column_or_1d(labels, warn=True)
        if labels.shape != (rows,):
            raise InputError(
                f"{rows:,} rows need one label each, not an array of shape {labels.shape}"
            )
        return labels.astype(str) if labels.dtype.kind == "S" else labels


def checked_options(record: Options) -> Options:
    """A copy of a dataclass in which each field has its declared type; refuses a wrong one."""
    kind: type = type(record)
    options = {}
    for name, adapter in _adapters(kind).items():
        value = getattr(record, name)
        try:
            options[name] = adapter.validate_python(_plain(value))
        except ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise InputError(f"{name} cannot be {value!r}: {reason}") from None
    return type(record)(**options)


def json_options(record: Any) -> dict[str, Any]:
    """The fields of a checked dataclass, as a model's `origin` holds them."""
    kind: type = type(record)
    adapters = _adapters(kind).items()
    return {key: each.dump_python(getattr(record, key), mode="json") for key, each in adapters}


@cache
def _adapters(learner: type) -> dict[str, TypeAdapter]:
    hints = get_type_hints(learner, include_extras=True)
    return {field.name: TypeAdapter(hints[field.name]) for field in fields(learner)}


def _plain(value: Any) -> Any:
    """What NumPy and scikit-learn pass as options, in the types that pydantic knows."""
    if isinstance(value, np.random.RandomState):
        return value.randint(1 << 31)
    if isinstance(value, list | tuple | set | range):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _training_table(rows: Any) -> Table:
    table = as_table(rows)
    if table.width == 0:
        shape = (len(table), 0)
        raise InputError(f"0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if len(table) == 0:
        raise InputError("there are no rows to learn from")
    return table
