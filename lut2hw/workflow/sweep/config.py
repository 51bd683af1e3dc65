"""The file that `lut2hw sweep` reads, and the values that it asks to try."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from lut2hw.errors import InputError
from lut2hw.families import Family
from lut2hw.files import PathLike
from lut2hw.formats.yaml_file import Location, YamlFile, explain, read_yaml
from lut2hw.learn.base import Listed
from lut2hw.model import Label
from lut2hw.workflow.config import Config, DataSection, Name, Sections, train_section
from lut2hw.workflow.sweep.search import Grid, count_combinations

_MAX_TRIALS = 10_000
_DEFAULT_TRIALS = {"kind": "auto", "max_luts": [30, 100, 300, 1000, 3000]}
# Trials that differed in these could not share a front.
_SHARED_KEYS = ("positive", "target")


class SweepKeys(BaseModel):
    """The keys at the top of the file; docs/sweep.md describes them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    data: DataSection
    train: Any = _DEFAULT_TRIALS
    positive: Annotated[tuple[Label, ...] | None, Listed] = None
    target: Family = "xilinx"
    validation: float = Field(0.15, gt=0, lt=1)
    trials: int | None = Field(None, ge=1, le=_MAX_TRIALS)
    seed: int = Field(0, ge=0, lt=1 << 32)
    synth: bool = True
    workers: int | None = Field(None, ge=1)
    scheduler: Name | None = None
    output: Name | None = None

    @field_validator("data", mode="before")
    @classmethod
    def _expand_word(cls, value: Any) -> Any:
        return {"source": value} if isinstance(value, str) else value


@dataclass(frozen=True)
class SweepConfig:
    """A checked file. There is one of the `grids` for each learner of each `train` section."""

    keys: SweepKeys
    places: Config
    grids: list[Grid]


def read_sweep(path: PathLike) -> SweepConfig:
    """Read a config, and refuse any key or value that is wrong, by its line."""
    file = read_yaml(path)
    keys = file.validate(SweepKeys)
    if keys.data.hold_out and keys.data.test:
        raise file.error(("data", "hold_out"), "nothing needs holding out here; delete this key")
    if keys.train == []:
        raise file.error(("train",), "there are no trials; name a learner, or delete this key")
    if isinstance(keys.train, list):
        grids = [g for i, one in enumerate(keys.train) for g in _grids(file, ("train", i), one)]
    else:
        grids = list(_grids(file, ("train",), keys.train))
    count = count_combinations(grids)
    if keys.trials is None and count > _MAX_TRIALS:
        message = f"the lists make {count:,} trials; run at most {_MAX_TRIALS:,} with `trials: N`"
        raise file.error(("train",), message)
    places = Config(file, Sections(data=keys.data, output=keys.output), {})
    return SweepConfig(keys, places, grids)


def _grids(file: YamlFile, at: Location, entry: Any) -> Iterator[Grid]:
    """For each kind that an entry names, the checked values of each key."""
    entry = {"kind": entry} if isinstance(entry, str) else entry
    if not isinstance(entry, dict) or not entry.get("kind"):
        raise file.error(at, "name a learner, or give the key 'kind' and its options")
    for key in _SHARED_KEYS:
        if key in entry:
            raise file.error((*at, key), "all trials share this key; move it to the top level")
    for kind in entry["kind"] if isinstance(entry["kind"], list) else [entry["kind"]]:
        try:
            section = train_section(str(kind))
        except InputError as error:
            raise file.error((*at, "kind"), str(error)) from None
        options = {key: given for key, given in entry.items() if key != "kind"}
        yield {"kind": [kind]} | {
            key: _values(file, (*at, key), section, {"kind": kind, key: given})
            for key, given in options.items()
        }


def _values(
    file: YamlFile, at: Location, section: type[BaseModel], keys: dict[Any, Any]
) -> list[Any]:
    """A list holds values to try, unless it is itself a value, as `layers: [64, 16]` is."""
    key, given = at[-1], keys[at[-1]]

    def checked(value: Any) -> Any:
        return section.model_validate(keys | {key: value}).model_dump(mode="json")[str(key)]

    if given == []:
        raise file.error(at, "there are no values to try; give one, or delete this key")
    try:
        return [checked(given)]
    except ValidationError:
        pass
    try:
        return [checked(value) for value in (given if isinstance(given, list) else [given])]
    except ValidationError as error:
        raise file.error(at, explain(error, section)[1]) from None
