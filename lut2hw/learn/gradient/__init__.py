"""Learning tables by gradient descent.

There is one training loop (`descent`), with one `loss` and one set of `options`. It drives either
of two kinds of tables, which differ in how they take a step:

- `wired`: one layer whose wiring learns too, by Adam on blocks of rows (`blocks`, `batch`).
- `relaxed`: any Model, by the slides' exact relaxation, a row at a time (`passes`, `sweep`).
"""

from lut2hw.learn.gradient.relaxed import RelaxedModel

__all__ = ["RelaxedModel"]
