"""From a Model to a project folder that stands alone."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from amaranth.lib import wiring

from lut2hw.errors import InputError, suggest
from lut2hw.files import PathLike
from lut2hw.flow.folder import replace_files
from lut2hw.flow.manifest import FeatureBits, Manifest, Port, ScoreBits, Stream
from lut2hw.flow.project import MANIFEST_FILE, MODEL_FILE, Project
from lut2hw.formats import as_model
from lut2hw.hdl import Classifier, to_verilog
from lut2hw.hdl.folded import FoldedClassifier
from lut2hw.hdl.names import check_module_name
from lut2hw.hdl.stream import AxiStreamClassifier, Core
from lut2hw.model import Bits, Model
from lut2hw.workflow.companions import companion_files

INTERFACES = ("plain", "stream")


def compile_project(
    model: Model | PathLike,
    folder: PathLike,
    *,
    target: str = "generic",
    stages: int | None = None,
    fmax: float | None = None,
    interface: str | None = None,
    name: str = "classifier",
    scores: bool = False,
    bus_width: int | None = None,
    fold: int | None = None,
    learn: bool = False,
    counter_bits: int | None = None,
) -> Project:
    """Compile a model, or a model file, to Verilog with its benches, datasheet and scripts.

    The top module is called `name`. It has `stages` pipeline registers, or as many as `fmax` MHz
    needs. `interface="stream"` gives it AXI4-Stream ports that take a row in beats of `bus_width`
    bits, by default all in one. `scores` puts each class's score beside the answer.

    `fold` shares hardware over so many cycles, keeps the tables in RAM, and implies the stream
    interface. A folded WiSARD can `learn` on the chip, in counters of `counter_bits`.

    An earlier project in `folder` is replaced as a whole or not at all, and other files there stay.
    """
    if interface is None:
        interface = "plain" if fold is None else "stream"
    if interface not in INTERFACES:
        raise InputError(f"unknown interface {interface!r}. {suggest(interface, INTERFACES)}")
    if bus_width is not None and interface != "stream":
        raise InputError("only a stream has a bus width; add --interface stream")
    check_folding(interface, fold, stages, learn or counter_bits is not None)
    check_module_name(name)
    model = as_model(model)

    stream = interface == "stream"
    options: dict[str, Any] = {"target": target, "fmax": fmax, "scores": scores}
    options["name"] = f"{name}_core" if stream else name
    core: Core
    if fold is None or fold == 1:
        core = Classifier(model, stages=stages, **options)
    else:
        core = FoldedClassifier(model, fold, learn=learn, counter_bits=counter_bits, **options)
    if "luts" in model.origin and (fitted := model.origin.get("target", target)) != target:
        budget = f"this model's LUT budget holds only for the target {fitted!r}"
        warnings.warn(f"{budget}; give --target {fitted} to keep it", stacklevel=2)
    manifest, files = project_files(
        core, name, stream=stream, bus_width=bus_width, stages=stages, fmax=fmax
    )
    replace_files(Path(folder), files)
    return Project(Path(folder).absolute(), manifest)


def project_files(
    core: Core,
    name: str,
    *,
    stream: bool = False,
    bus_width: int | None = None,
    stages: int | None = None,
    fmax: float | None = None,
) -> tuple[Manifest, dict[str, bytes | str]]:
    """A project's manifest and all of its files. `stages` and `fmax` are those that made `core`."""
    top, verilog = core, {}
    if stream:
        # Converted apart, the core keeps the plain interface's ports, where proofs can cut it out.
        top = AxiStreamClassifier(core, bus_width=bus_width, separate_core=True)
        verilog = to_verilog(top, name)
    rtl = {f"rtl/{file}": text for file, text in (verilog | to_verilog(core, core.name)).items()}
    manifest = _describe(core.model, core, top, name)
    return manifest, {
        **rtl,
        **companion_files(core.model, manifest, sorted(rtl), stages=stages, fmax=fmax),
        MODEL_FILE: core.model.to_bytes(),
        MANIFEST_FILE: manifest.to_json(),
    }


def check_folding(interface: str, fold: int | None, stages: int | None, counts: bool) -> None:
    """Refuse options that do not go with `fold`, or with its absence."""
    if fold in (None, 1) and counts:
        raise InputError("only a folded design can learn on the chip; add --fold N, from 2 up")
    if fold is not None and interface != "stream":
        raise InputError("a folded design takes its rows as a stream; leave out --interface")
    if fold is not None and stages is not None:
        raise InputError("a folded design has its own pipeline; give either --fold or --stages")


def _describe(model: Model, core: Core, top: wiring.Component, name: str) -> Manifest:
    circuit, encoder = core.describe(), model.encoder
    stream = _describe_stream(top) if isinstance(top, AxiStreamClassifier) else None
    return Manifest(
        top=name,
        interface="stream" if stream else "plain",
        input_bits=encoder.input_bits,
        output_bits=model.output_bits,
        model_hash=model.hash,
        core="core" if stream else "",
        out_scores="out_scores" in core.signature.members,
        cycles_per_row=(stream.beats if stream else 1) - 1 + core.hold,
        stream=stream,
        ports=_ports(top, clocked=bool(stream or core.latency)),
        classes=model.classes,
        outputs=model.head.names if isinstance(model.head, Bits) else None,
        features=tuple(
            FeatureBits(
                name=feature.name,
                format=str(feature.format),
                start=start,
                bits=feature.format.bits,
                categories=feature.categories,
            )
            for feature, start in zip(encoder.features, encoder.offsets.tolist(), strict=False)
        ),
        **circuit,
    )


def _describe_stream(top: AxiStreamClassifier) -> Stream:
    scores = None
    if top.score_starts:
        fields = zip(top.score_starts, top.core.describe()["scores"]["classes"], strict=True)
        scores = tuple(ScoreBits(**field | {"start": start}) for start, field in fields)
    return Stream(**asdict(top.timing), answer_width=len(top.m_axis_tdata), scores=scores)


def _ports(top: wiring.Component, *, clocked: bool) -> tuple[Port, ...]:
    ports = [Port(name=name, direction="input", bits=1) for name in ("clk", "rst") if clocked]
    for (name,), member, signal in top.signature.flatten(top):
        direction: Any = "input" if member.flow == wiring.In else "output"
        ports.append(Port(name=name, direction=direction, bits=len(signal)))
    return tuple(ports)
