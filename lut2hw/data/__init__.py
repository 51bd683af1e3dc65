"""Rows and labels from files, frames and well-known names."""

from lut2hw.data.dataset import Dataset
from lut2hw.data.load import load_dataset, load_pieces

__all__ = ["Dataset", "load_dataset", "load_pieces"]
