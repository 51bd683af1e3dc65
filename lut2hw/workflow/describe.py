"""The facts about a model that `lut2hw info` shows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from lut2hw.files import PathLike
from lut2hw.formats import as_model
from lut2hw.model import Encoder, Label, Logic, Model, Vote

_MOST_LISTED = 50


@dataclass(frozen=True)
class LayerInfo:
    """`live` tables are those from which a path leads to an output."""

    name: str
    tables: int
    live: int
    min_arity: int
    max_arity: int


@dataclass(frozen=True)
class FeatureInfo:
    """A feature is `used` if a path leads from it to an output."""

    name: str
    format: str
    categories: tuple[str, ...] | None
    used: bool


@dataclass(frozen=True)
class ModelInfo:
    """`formats` counts the features of each port format, and `inputs` lists them, if at most 50.

    `table_bits` is what the tables store: 2**arity for a full one, and the addresses of a sparse
    one. `inactive_share` is the share of tables that reach no output; a learner that dropped such
    tables gives their share in `origin`. `bleach` is a WiSARD's level.
    """

    features: int
    used_features: int
    formats: dict[str, int]
    inputs: tuple[FeatureInfo, ...] | None
    named: bool
    image_shape: tuple[int, ...] | None
    input_bits: int
    encoded_bits: int
    layers: tuple[LayerInfo, ...]
    tables: int
    live_tables: int
    inactive_share: float
    table_bits: int
    live_table_bits: int
    head: str
    classes: tuple[Label, ...] | None
    positive: tuple[Label, ...] | None
    votes: int | None
    output_bits: int
    bleach: int | str | None
    hash: str
    origin: dict[str, Any]

    def _repr_html_(self) -> str:
        from lut2hw.report.html import model_html

        return model_html(self)


def describe(model: Model | PathLike) -> ModelInfo:
    """Count a model's inputs, tables and outputs."""
    model = as_model(model)
    encoder, logic = model.encoder, model.logic
    used_bits, live = np.split(logic.live(), [logic.n_inputs])
    bits, used = _stored_bits(logic), np.unique(encoder.feature[used_bits])
    return ModelInfo(
        features=len(encoder.features),
        used_features=len(used),
        formats=dict(Counter(str(feature.format) for feature in encoder.features).most_common()),
        inputs=_inputs(encoder, used) if len(encoder.features) <= _MOST_LISTED else None,
        named=encoder.named,
        image_shape=encoder.image_shape,
        input_bits=encoder.input_bits,
        encoded_bits=encoder.n_bits,
        layers=_layers(logic, live),
        tables=logic.n_nodes,
        live_tables=int(live.sum()),
        inactive_share=float((~live).sum() / max(1, logic.n_nodes)),
        table_bits=int(bits.sum()),
        live_table_bits=int(bits[live].sum()),
        head="vote" if isinstance(model.head, Vote) else "bits",
        classes=model.classes,
        positive=model.positive,
        votes=len(model.head.output) if isinstance(model.head, Vote) else None,
        output_bits=model.output_bits,
        bleach=(model.counters.bleach or "row by row") if model.counters else None,
        hash=model.hash,
        origin=dict(model.origin),
    )


def _inputs(encoder: Encoder, used: np.ndarray) -> tuple[FeatureInfo, ...]:
    return tuple(
        FeatureInfo(feature.name, str(feature.format), feature.categories, index in used)
        for index, feature in enumerate(encoder.features)
    )


def _stored_bits(logic: Logic) -> np.ndarray:
    full = 1 << np.where(logic.sparse, 0, logic.arity)
    return np.where(logic.sparse, np.diff(logic.word_start) * logic.arity, full)


def _layers(logic: Logic, live: np.ndarray) -> tuple[LayerInfo, ...]:
    order = np.argsort(logic.layer, kind="stable")
    indices, starts = np.unique(logic.layer[order], return_index=True)
    layers, arity = [], logic.arity
    for index, nodes in zip(indices, np.split(order, starts[1:]), strict=False):
        span = int(arity[nodes].min()), int(arity[nodes].max())
        layers.append(
            LayerInfo(logic.layer_names[index], len(nodes), int(live[nodes].sum()), *span)
        )
    return tuple(layers)
