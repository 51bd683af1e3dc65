"""The names of the FPGA families, and the one fact of each that a learner needs."""

from typing import Literal

Family = Literal["generic", "xilinx", "ice40", "ecp5", "gowin"]

LUT_INPUTS: dict[Family, int] = {"generic": 6, "xilinx": 6, "ice40": 4, "ecp5": 4, "gowin": 4}
