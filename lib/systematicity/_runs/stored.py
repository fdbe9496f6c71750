"""Stored runs: the scores of experiments that take too long to repeat in the book's build.

A stored experiment is one JSON file inside the package, so that a downloaded notebook finds it.
It holds scores only, with the command, the settings and the hardware that made them.
"""

import json
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from systematicity._guards.arrays import frozen

FIGURES = 5  # significant figures kept of a score: far finer than the spread between seeds


@dataclass(frozen=True, eq=False)
class Stored:
    """The scores of some runs, and what is needed to make them again."""

    command: str  #: The shell command that trains the runs and writes their file.
    hardware: str  #: The machine and the versions that ran it.
    settings: Mapping[str, Any]  #: What all the runs have in common.
    #: For each run, what sets it apart (its seed, say) and its scores. Lists are read as arrays.
    runs: Sequence[Mapping[str, Any]] = field(repr=False)


def read_stored(path: Path) -> Stored:
    """Open a file that :func:`write_stored` wrote. Each list in a run becomes a read-only array."""
    contents = json.loads(path.read_text(encoding="utf-8"))
    runs = tuple(
        MappingProxyType({name: _array(value) for name, value in run.items()})
        for run in contents.pop("runs")
    )
    return Stored(**contents, runs=runs)


def write_stored(path: Path, stored: Stored) -> None:
    """Write JSON with one line to a run. The floats in a run's NumPy arrays are rounded."""
    header = {"command": stored.command, "hardware": stored.hardware, "settings": stored.settings}
    lines = [f"{json.dumps(name)}: {json.dumps(value)}," for name, value in header.items()]
    runs = [json.dumps(dict(run), default=_rounded, separators=(",", ":")) for run in stored.runs]
    text = "\n".join(["{", *lines, '"runs": [', ",\n".join(runs), "]}", ""])
    path.write_text(text, encoding="utf-8")


def describe_hardware(device: str = "cpu") -> str:
    """This machine, in a line. Round-off, and so a long run's details, depend on all of it."""
    system = f"{platform.machine()} {platform.system()} with {os.cpu_count()} cores"
    return (
        f"{system}, device {device}, Python {platform.python_version()}, torch {version('torch')}"
    )


def _array(value: Any) -> Any:
    return frozen(np.array(value)) if isinstance(value, list) else value


def _rounded(array: Any) -> Any:
    """A NumPy array or scalar as something that JSON can hold."""
    if array.dtype.kind == "f":
        array = np.char.mod(f"%.{FIGURES}g", array).astype(float)
    return array.tolist()
