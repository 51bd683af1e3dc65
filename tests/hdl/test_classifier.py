"""The component, in Amaranth's simulator and as Verilog."""

import re

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

from lut2hw import compile_project, prove, synthesize
from lut2hw.compiler import TARGETS
from lut2hw.errors import InputError
from lut2hw.hdl import Classifier, to_verilog
from lut2hw.model import Bits, Encoder, Feature, LogicBuilder, Model, Op, PortFormat
from tests.compiler.netlists import number
from tests.random_models import dense_vote_model, random_codes, random_model


def simulate(design, bench):
    simulator = Simulator(design)
    if design.latency:
        simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize(("seed", "target"), list(enumerate(TARGETS)))
def test_it_answers_a_row_in_every_cycle(seed, target):
    model = random_model(seed, 3)
    codes = random_codes(model.encoder, 20)
    design, seen = Classifier(model, target=target, stages=seed), []

    async def bench(ctx):
        for row in [*number(model.encoder.port_bits(codes).T), *[None] * seed]:
            ctx.set(design.in_data, row or 0)
            if seed:
                ctx.set(design.in_valid, row is not None)
            seen.append(ctx.get(design.out_data) if not seed or ctx.get(design.out_valid) else None)
            if seed:
                await ctx.tick()

    simulate(design, bench)
    assert seen == [None] * seed + model.answers_for_codes(codes).tolist()


def test_the_verilog_keeps_the_names_of_features_and_layers():
    features = tuple(Feature(name, PortFormat.parse("u8")) for name in ("petal width", "größe */"))
    encoder = Encoder(
        features, np.arange(2), np.full(2, Op.AT_LEAST), np.array([77, 5]), named=True
    )
    builder = LogicBuilder(2)
    model = Model(encoder, builder.build([builder.add_table([0, 1], 6, "2nd layer")]), Bits())
    text = to_verilog(Classifier(model), "classifier")["classifier.v"]
    for name in ("feature_petal_width", "feature_gr_e", "petal_width_0", "n2nd_layer_0"):
        assert re.search(rf"wire .*\b{name};", text)


def test_ports_stand_in_their_usual_order():
    text = to_verilog(Classifier(random_model(0, 3), stages=1), "classifier")["classifier.v"]
    assert "module classifier(clk, rst, in_valid, in_data, out_valid, out_data);" in text


def test_generic_uses_no_module_that_it_does_not_define():
    text = "".join(to_verilog(Classifier(dense_vote_model(0, 30, 3, 40), name="a"), "a").values())
    used = set(re.findall(r"^  (\w+) (?:#\(|\w+ \()", text, re.MULTILINE))
    assert used == set(re.findall(r"^module (a_\w+)", text, re.MULTILINE))


class Pair(wiring.Component):
    def __init__(self, first, second):
        self.parts = first, second
        super().__init__(
            {"left": wiring.Out(first.signature), "right": wiring.Out(second.signature)}
        )

    def elaborate(self, platform):
        m = Module()
        for name, part in zip(("left", "right"), self.parts, strict=True):
            m.submodules[name] = part
            wiring.connect(m, wiring.flipped(getattr(self, name)), part)
        return m


def test_two_classifiers_share_one_design():
    parts = [Classifier(dense_vote_model(seed, 30, 3, 20)) for seed in range(2)]
    text = "".join(to_verilog(Pair(*parts), "pair").values())
    modules = re.findall(r"^module (\w+)", text, re.MULTILINE)
    assert len(modules) == len(set(modules))
    assert {"pair_left_head", "pair_right_head"} <= set(modules)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("logic", "keyword"), ("2fast", "start with a letter"), ("a b", "letters"), ("clk", "a port")],
)
def test_a_name_that_no_module_can_have_is_refused(name, reason):
    with pytest.raises(InputError, match=reason):
        Classifier(random_model(0), name=name)


def test_too_wide_a_port_is_refused():
    model = Model(Encoder.of_bits(70_000), LogicBuilder(70_000).build([0]), Bits())
    with pytest.raises(InputError, match="70,000 input bits are past the limit"):
        Classifier(model)


def test_yosys_makes_generic_tables_of_7_and_8_inputs_as_small_as_the_estimate(tmp_path):
    rng, builder = np.random.default_rng(0), LogicBuilder(40)
    outputs = [
        builder.add_table(rng.choice(40, arity, replace=False), int.from_bytes(rng.bytes(size)))
        for arity, size in [(7, 16), (8, 32)] * 8
    ]
    model = Model(Encoder.of_bits(40), builder.build(outputs), Bits())
    project = compile_project(model, tmp_path / "build", stages=0)
    assert synthesize(project).luts == project.manifest.estimate["luts"] == 8 * (2 + 4)
    assert prove(project)
