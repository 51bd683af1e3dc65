import numpy as np
import pytest

from lut2hw.learn.encoding import fit_encoder
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.blocks import ROWS
from lut2hw.learn.gradient.descent import Lesson
from lut2hw.learn.gradient.feed import Feed
from lut2hw.learn.gradient.probes import edges
from lut2hw.learn.gradient.warps import Warps, pixel_grid
from lut2hw.model import as_table

RNG = np.random.default_rng


def encoded(images, **options):
    table = as_table(images)
    encoder = fit_encoder(table, bits_per_feature=3, **options)
    return Examples.encode(encoder, table, np.arange(len(images)), ()), encoder.quantise(table)


def test_blocks_hold_the_chosen_rows_with_their_labels():
    examples, _ = encoded(RNG(0).normal(size=(300, 30)))
    rows, bits = np.arange(1, 300, 2), np.arange(examples.n_bits, dtype=np.uint32)
    lesson = Lesson(examples, examples.labels[:, None], np.ones(300), rows, np.zeros(300, bool))
    feed, block = Feed(lesson, None, RNG(0)), np.empty((len(bits), ROWS), np.uint8)
    seen = set()
    for _ in range(40):
        labels = feed.fill(block, bits)
        assert np.array_equal(block.T, examples.bits()[labels])
        seen.update(labels.tolist())
    assert seen == set(rows.tolist())


@pytest.mark.parametrize("shape", [(9, 7), (6, 8, 3), (3, 6, 8)])
@pytest.mark.parametrize(
    ("low", "high", "inputs"),
    [(0, 256, None), (0, 17, None), (-100, 100, None), (0, 4096, None), (-3, 4, "f32")],
)
def test_a_warp_of_no_strength_gives_the_encoders_bits(shape, low, high, inputs):
    images = RNG(0).integers(low, high, (ROWS, *shape))
    examples, codes = encoded(images, inputs=inputs)
    grid = pixel_grid(examples.encoder)
    examples, _ = edges(examples, codes, 6, 50, RNG(0))
    warps = Warps(examples.encoder, grid, codes, 0, True, RNG(0))
    bits, levels = np.arange(examples.n_bits, dtype=np.uint32), warps.levels.T.copy()
    block = np.empty((len(bits), ROWS), np.uint8)

    mirrored = np.flip(codes.reshape(images.shape), -2 if shape[-1] == 3 else -1)
    for luck, wanted in ((0.999, codes), (0, mirrored.reshape(ROWS, -1))):
        warps.fill(levels, luck, block, bits)
        planes = examples.encoder.encode(wanted)
        wrong = Examples(examples.encoder, planes, examples.labels, ()).bits() != block.T
        # Pixels of more than 8 bits are warped at 8.
        assert wrong.mean() <= (0.004 if high > 256 or inputs else 0)
