"""The options of gradient descent, declared once for the API, the CLI and YAML."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lut2hw.families import Family
from lut2hw.learn.base import Listed
from lut2hw.learn.gradient.blocks import MAX_ARITY
from lut2hw.model import Label

Forward = Literal["soft", "hard"]


def _as_mapping(value: Any) -> Any:
    if isinstance(value, str) and "=" in value:
        return dict(item.strip().rpartition("=")[::2] for item in value.split(","))
    return value


ClassWeight = Annotated[
    Literal["balanced"] | dict[Label, Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None,
    BeforeValidator(_as_mapping),
    Field(description="How much each class counts: balanced, or such as cat=3,dog=1."),
]


@dataclass(kw_only=True, eq=False, repr=False)
class DescentOptions:
    """The options of all descent."""

    epochs: Annotated[
        int | None,
        Field(description="Passes of descent over the rows; by default more for few rows.", ge=1),
    ] = None
    learning_rate: Annotated[
        float | None,
        Field(description="The size of descent's first steps.", gt=0, allow_inf_nan=False),
    ] = None
    temperature: Annotated[
        float | None,
        Field(
            description="What scores are divided by in descent's loss; else from the votes.",
            ge=1e-6,
            allow_inf_nan=False,
        ),
    ] = None
    patience: Annotated[
        int | None,
        Field(description="Wind descent down after so many epochs with no held-out gain.", ge=1),
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class RelaxedOptions(DescentOptions):
    """What the gradient WiSARD and fine-tuning share."""

    forward: Annotated[
        Forward | None,
        Field(
            description="In descent, soft passes real values on and hard rounds them; by default "
            "soft, unless a table that learns feeds another."
        ),
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class FinetuneOptions(RelaxedOptions):
    """The options of `lut2hw.finetune`."""

    class_weight: ClassWeight = None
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


@dataclass(kw_only=True, eq=False, repr=False)
class WiringOptions(DescentOptions):
    """The options of `GradientLearner`."""

    tables: Annotated[
        int | None, Field(description="Tables in all; by default 50 for each class.", ge=1)
    ] = None
    target: Annotated[
        Family | None, Field(description="The FPGA family whose LUTs the model is to suit.")
    ] = None
    arity: Annotated[
        int | None,
        Field(
            description="Bits that a table reads; by default as many as the target's LUT, or 6.",
            ge=1,
            le=MAX_ARITY,
        ),
    ] = None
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
    class_weight: ClassWeight = None
