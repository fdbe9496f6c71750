"""Compositional MNIST: convolutional networks that read three-digit numbers.

Each image has two labels. The systematic one gives its three digits, and the non-systematic one
gives the whole number a name of its own (Jarvis, Klein, Rosman and Saxe, Section 7). Index 0 of
a head axis is systematic, and index 1 non-systematic. ``python -m systematicity.cmnist --help``
describes longer runs, and :func:`load_stored` opens the scores of ours.
"""

# ruff: noqa: E402
import sys

from systematicity._guards.extras import require_extra

require_extra("cmnist", "torch", "torch")

from systematicity.cmnist import shipped as stored
from systematicity.cmnist.digits import Digits, load_digits
from systematicity.cmnist.networks import Network
from systematicity.cmnist.presets import PRESETS, Preset
from systematicity.cmnist.runs import Run, load_run
from systematicity.cmnist.scores import Score, evaluate
from systematicity.cmnist.shipped import StoredRuns, load_stored, stored_census
from systematicity.cmnist.task import Task, Triples, compose
from systematicity.cmnist.training import train

sys.modules[f"{__name__}.stored"] = stored  # its released name, which pickles hold

__all__ = [
    "PRESETS",
    "Digits",
    "Network",
    "Preset",
    "Run",
    "Score",
    "StoredRuns",
    "Task",
    "Triples",
    "compose",
    "evaluate",
    "load_digits",
    "load_run",
    "load_stored",
    "stored_census",
    "train",
]
