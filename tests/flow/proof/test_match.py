import numpy as np

from lut2hw.bits import pack
from lut2hw.flow.proof.graph import AND, PARITY, XOR, Graph
from lut2hw.flow.proof.match import match
from lut2hw.flow.proof.reference import Reference
from lut2hw.flow.proof.solver import solving
from lut2hw.model import Bits, Encoder, LogicBuilder, Model


def test_xors_that_are_grouped_another_way_are_matched_and_a_rare_difference_is_not():
    """The hashes of a Bloom filter share their parts so. Input 4 is 0 in every sample."""
    builder, graph = LogicBuilder(5), Graph()
    parts = [([0, 1, 2], PARITY), ([2, 3], XOR), ([0, 1, 3], PARITY)]
    logic = builder.build([builder.add_table(*part) for part in parts])
    reference = Reference(graph, Model(Encoder.of_bits(5), logic, Bits()), graph.inputs(5))
    one, other, whole = reference.outputs
    regrouped = graph.xor(one, other)
    nearly = graph.table(AND, [regrouped, reference.inputs[4] ^ 1])
    samples = np.random.default_rng(0).integers(2, size=(256, 5), dtype=np.uint8)
    samples[:, 4] = 0
    with solving(60) as solver:
        merged = match(reference, [regrouped, nearly], pack(samples), solver)
    assert merged[regrouped >> 1] == whole
    assert merged[nearly >> 1] >> 1 >= reference.end
