"""The options of gradient descent, declared once for the API, the CLI and YAML."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lut2hw.learn.base import Listed
from lut2hw.learn.gradient.blocks import MAX_ARITY
from lut2hw.model import Label

Forward = Literal["soft", "hard"]
ClassWeight = (
    Literal["balanced"] | dict[Label, Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None
)


@dataclass(kw_only=True, eq=False, repr=False)
class DescentOptions:
    """What the gradient WiSARD and fine-tuning share."""

    epochs: Annotated[
        int | None,
        Field(description="gradient: passes over the rows; by default 8, more for few rows.", ge=1),
    ] = None
    learning_rate: Annotated[
        float | None,
        Field(
            description="gradient: the first step's size; by default 0.5, or 0.2 if hard.",
            gt=0,
            allow_inf_nan=False,
        ),
    ] = None
    temperature: Annotated[
        float | None,
        Field(
            description="gradient: what scores are divided by in the loss; else from the votes.",
            ge=1e-6,
            allow_inf_nan=False,
        ),
    ] = None
    forward: Annotated[
        Forward | None,
        Field(
            description="gradient: soft passes real values on, hard rounds them; by default soft "
            "unless a table that learns feeds another."
        ),
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class FinetuneOptions(DescentOptions):
    """The options of `lut2hw.finetune`."""

    fixed: Annotated[
        tuple[str | int, ...],
        Listed,
        Field(description="Layers, by name, and tables, by number, that stay as they are."),
    ] = ()
    validation: Annotated[
        float | None,
        Field(
            description="Share held out to choose the epoch; by default 0.1, 0 below 5,000 rows.",
            ge=0,
            lt=1,
        ),
    ] = None
    random_state: Annotated[
        int, Field(description="The seed; the same one gives the same model.", ge=0)
    ] = 0


def _as_mapping(value: Any) -> Any:
    if isinstance(value, str) and "=" in value:
        return dict(item.strip().rpartition("=")[::2] for item in value.split(","))
    return value


@dataclass(kw_only=True, eq=False, repr=False)
class WiringOptions:
    """The options of `GradientLearner`."""

    tables: Annotated[
        int | None, Field(description="Tables in all; by default 50 for each class.", ge=1)
    ] = None
    arity: Annotated[
        int,
        Field(
            description="Bits that a table reads: 6 fills a Xilinx LUT, 4 a Lattice or Gowin one.",
            ge=1,
            le=MAX_ARITY,
        ),
    ] = MAX_ARITY
    input_luts: Annotated[
        int | None,
        Field(
            description="About how many LUTs thresholds, runs and edges may take; by default "
            "0.4 a table for images, else any number.",
            ge=0,
        ),
    ] = None
    edges: Annotated[
        bool,
        Field(description="Let tables compare pairs of pixels, unless threshold is set."),
    ] = True
    epochs: Annotated[
        int | None,
        Field(description="Passes over the rows; by default enough to see 5 million.", ge=1),
    ] = None
    learning_rate: Annotated[
        float, Field(description="The size of the entries' first steps.", gt=0, le=1)
    ] = 0.1
    temperature: Annotated[
        float | None,
        Field(
            description="What scores are divided by in the loss; by default it adapts.",
            ge=1e-6,
            allow_inf_nan=False,
        ),
    ] = None
    augment: Annotated[
        float | None,
        Field(
            description="How much to distort images; by default 1 from 16 x 16 pixels, else 0.",
            ge=0,
            le=10,
        ),
    ] = None
    mirror: Annotated[bool, Field(description="Also train on images flipped left to right.")] = (
        False
    )
    class_weight: Annotated[
        ClassWeight,
        BeforeValidator(_as_mapping),
        Field(description="How much each class counts: balanced, or such as cat=3,dog=1."),
    ] = None
    patience: Annotated[
        int | None,
        Field(description="Wind down after this many epochs without gain on held-out rows.", ge=1),
    ] = None
