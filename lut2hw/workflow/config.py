"""The file that `lut2hw run` reads. All of it is checked before any work starts."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model, field_validator

from lut2hw.data.load import is_named
from lut2hw.errors import InputError
from lut2hw.families import Family
from lut2hw.files import PathLike
from lut2hw.flow.board.description import load_board
from lut2hw.formats.options import ImportOptions
from lut2hw.formats.thermometer import names_a_file
from lut2hw.formats.yaml_file import YamlFile, read_yaml
from lut2hw.learn.base import Listed
from lut2hw.learn.gradient.options import FinetuneOptions
from lut2hw.model import Label
from lut2hw.workflow.learners import LEARNERS, learner_class

Columns = Annotated[tuple[str | int, ...], Listed]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def options(self, *others: str) -> dict[str, Any]:
        """The keys that have a value in the file, less `others`."""
        return self.model_dump(exclude_unset=True, exclude_none=True, exclude=set(others))


def _key(description: str, default: Any = None, **bounds: Any) -> Any:
    """The description shows in editors, through the schema, and in what `init` writes."""
    return Field(default, description=description, **bounds)


class DataSection(_Section):
    """Where the rows are, and how to read them."""

    source: Name = Field(description="A file, a folder, digits, mnist or openml:NAME.")
    test: Name | None = _key("Another source, for the test rows.")
    hold_out: float | None = _key("The share of the rows to keep for the test.", gt=0, lt=1)
    label: str | int | None = _key("The label's column, by name or by number from 1.")
    drop: Columns = _key("Columns to leave out.", ())
    text: Columns = _key("Columns to read as categories.", ())
    header: int | None = _key("The header's line, or 0 for none.", ge=0)
    decimal: Literal[".", ","] | None = _key("The decimal mark.")


class _ImportSection(_Section):
    file: Name = Field(description="A circuit, or another tool's model.")
    training_data: Name | None = _key("For BTHOWeN: the rows that it was trained on.")
    inputs: str | None = _key("A new port format, such as u8; it may change predictions.")
    bleach: int | None = _key("A WiSARD's fixed level; it may change predictions.", ge=1)
    positive: Annotated[tuple[Label, ...] | None, Listed] = _key(
        "The labels that a two-class model calls 1."
    )


class _HardwareSection(_Section):
    stages: int | None = _key("The latency in cycles; 0 has no clock.", ge=0)
    fold: int | None = _key("Share hardware over so many cycles, as a stream.", ge=1)
    learn: bool = _key("Let a folded WiSARD learn on the chip.", False)
    counter_bits: int | None = _key("The width of counters that learn.", ge=1)


class CompileSection(_HardwareSection):
    """The hardware to make."""

    target: Family = _key("The FPGA family.", "generic")
    fmax: float | None = _key("In place of stages: the clock to aim for, in MHz.", gt=0)
    name: str = _key("The top module's name.", "classifier")
    interface: Literal["plain", "stream"] | None = _key("stream gives AXI4-Stream ports.")
    bus_width: int | None = _key("Take a stream's rows in beats of so many bits.", ge=1)
    scores: bool = _key("Also put out the score of each class.", False)


class BuildSection(_HardwareSection):
    """In place of compile: fit the design to a board, and make its bitstream."""

    board: Name = Field(description="A board's name, or its YAML file.")
    baud: int | None = _key("The speed of the serial link.", ge=1)
    seed: int = _key("The placer's seed.", 1, ge=0)


class VerifySection(_Section):
    """Simulate the Verilog against the model."""

    sim: Literal["icarus", "verilator"] | None = _key("By default, whichever ends sooner.")
    netlist: bool = _key("Simulate what Yosys makes of the design.", False)
    random_rows: int | None = _key("The number of random rows.", ge=1)
    seed: int = _key("The seed of the generated rows.", 0, ge=0)


class ProveSection(_Section):
    """Prove the Verilog equal to the model on every input."""

    timeout: float | None = _key("Answer `undecided` after so many seconds.", gt=0)


class SynthSection(_Section):
    """Count LUTs, gates and flip-flops with Yosys."""

    family: Family | None = _key("By default the target; for generic, xilinx.")


class Sections(_Section):
    """The keys at the top. `train`, `import` and `finetune` are checked by their own records."""

    data: DataSection | None = None
    train: dict[str, Any] | None = None
    import_: dict[str, Any] | None = Field(default=None, alias="import")
    finetune: dict[str, Any] | None = None
    compile: CompileSection = CompileSection()
    build: BuildSection | None = None
    verify: VerifySection | None = VerifySection()
    prove: ProveSection | None = ProveSection()
    synth: SynthSection | None = SynthSection()
    export: Annotated[tuple[Name, ...], Listed] = _key(
        "Files to write: .aig, .aag, .blif, .c or .dot.", ()
    )
    output: Name | None = _key("The project's folder; by default out/ and this file's name.")

    @field_validator("data", "train", "import_", "build", mode="before")
    @classmethod
    def _expand_word(cls, value: Any, info: Any) -> Any:
        keys = {"data": "source", "train": "kind", "import_": "file", "build": "board"}
        return {keys[info.field_name]: value} if isinstance(value, str) else value

    @field_validator("finetune", "compile", "verify", "prove", "synth", mode="before")
    @classmethod
    def _expand_switch(cls, value: Any, info: Any) -> Any:
        word = "" if value is None else str(value).lower()
        if word in ("false", "no", "off", "none") and info.field_name != "compile":
            return None
        # A key with nothing under it is on, as `init` writes it.
        return {} if word in ("true", "yes", "on", "") else value


@dataclass(frozen=True)
class Config:
    """A checked file. `model` holds the keys of its `train` or `import` section.

    `finetune` holds the options of that step, or None if there is none.
    """

    file: YamlFile
    sections: Sections
    model: dict[str, Any]
    finetune: dict[str, Any] | None = None

    def path(self, name: PathLike) -> Path:
        """A path that the file gives, which is relative to the file."""
        return Path(self.file.path).parent / Path(name).expanduser()

    def source(self, name: str) -> Path | str:
        """As `path`, for data, which may also be the name of a well-known set."""
        return name if is_named(name) and not self.path(name).exists() else self.path(name)

    def board(self, name: str) -> Path | str:
        """As `path`, for a board, which may also be the name of a known one."""
        return self.path(name) if Path(name).suffix else name

    @property
    def output(self) -> Path:
        """The project's folder."""
        return self.path(self.sections.output or f"out/{Path(self.file.path).stem}")


def read_config(path: PathLike) -> Config:
    """Read a config, and refuse any key or value that is wrong, by its line."""
    file = read_yaml(path)
    sections = file.validate(Sections)
    if (sections.train is None) == (sections.import_ is None):
        raise file.error((), "say where the model comes from, with one of `train` and `import`")
    if sections.build and sections.compile.options():
        raise file.error(("compile",), "`build` compiles for its board; keep one of the two")
    tunes = sections.finetune is not None
    if tunes and sections.data is None:
        raise file.error(("finetune",), "fine-tuning needs rows; add the key `data`")
    learns = tunes or sections.train is not None
    if sections.data and sections.data.hold_out and (sections.data.test or not learns):
        raise file.error(("data", "hold_out"), "nothing needs holding out here; delete this key")
    # The short forms, such as `train: wisard`, are checked as the long ones.
    steps = {"train": sections.train, "import": sections.import_, "finetune": sections.finetune}
    file, tuning = YamlFile(path, steps, file.root), None
    if tunes:
        tuning = _given(file.validate(finetune_section(), ("finetune",)))
    if sections.train is None:
        config = Config(
            file, sections, _given(file.validate(import_section(), ("import",))), tuning
        )
        paths = {
            key: config.path(value) for key, value in config.model.items() if _is_path(key, value)
        }
        return replace(config, model=config.model | paths)
    if "kind" not in sections.train:
        raise file.error(("train",), "the key 'kind' is missing; add it")
    try:
        schema = train_section(str(sections.train["kind"]))
    except InputError as error:
        raise file.error(("train", "kind"), str(error)) from None
    config = Config(file, sections, _given(file.validate(schema, ("train",))), tuning)
    return _with_one_target(config, schema) if "target" in schema.model_fields else config


def _with_one_target(config: Config, schema: type[_Section]) -> Config:
    """A learner that has a target suits its model to one family, which either step may name."""
    sections, asked = config.sections, config.model.get("target")
    made = sections.compile.options().get("target")
    if sections.build:
        try:
            made = load_board(config.board(sections.build.board)).family
        except InputError as error:
            raise config.file.error(("build", "board"), str(error)) from None
    if asked and made and asked != made:
        raise config.file.error(("train", "target"), f"the design is for {made}; delete this key")
    if not (family := asked or made or schema.model_fields["target"].default):
        return config
    target = {"target": family}
    if not sections.build:
        sections = sections.model_copy(
            update={"compile": sections.compile.model_copy(update=target)}
        )
    return replace(config, sections=sections, model=config.model | target)


def train_section(kind: str) -> type[_Section]:
    """The keys of `train` for one learner."""
    named = (Literal[kind], Field(description=f"The learner: {', '.join(LEARNERS)}."))
    return _with_fields(_Section, learner_class(kind), "Train a model on the data.", kind=named)


def import_section() -> type[_Section]:
    """The keys of `import`."""
    return _with_fields(_ImportSection, ImportOptions, "Read a model that was made elsewhere.")


def finetune_section() -> type[_Section]:
    """The keys of `finetune`."""
    return _with_fields(_Section, FinetuneOptions, "Improve the tables by gradient descent.")


def _with_fields(base: type[_Section], record: type, purpose: str, **more: Any) -> type[_Section]:
    """A section that also has a key for each field of a dataclass."""
    hints = get_type_hints(record, include_extras=True)
    for field in fields(record):
        key = "seed" if field.name == "random_state" else field.name
        more[key] = (hints[field.name], field.default)
    return create_model(record.__name__, __base__=base, __doc__=purpose, **more)


def _is_path(key: str, value: Any) -> bool:
    if key == "thresholds" and value is not None:
        return names_a_file(value)
    return key == "file" or isinstance(value, Path)


def _given(section: _Section) -> dict[str, Any]:
    return {key: getattr(section, key) for key in section.model_fields_set}
