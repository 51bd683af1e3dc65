"""Learns and-inverter graphs: the thesis's greedy search, and annealing under a gate budget."""

from lut2hw.learn.aig.classifier import AigLearner

__all__ = ["AigLearner"]
