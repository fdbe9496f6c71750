"""Stored runs: the scores of experiments that take too long to repeat in the book's build.

A stored experiment is one JSON file inside the package, so that a downloaded notebook finds it.
It holds scores only, with the command, the settings and the hardware that made them.
"""

import json
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from systematicity._guards.arrays import frozen
from systematicity._guards.files import naming
from systematicity._runs.sweep import sweep

FIGURES = 5  # significant figures kept of a score: far finer than the spread between seeds
CACHE = "finished-jobs"  # the folder in which the jobs of a plan are kept until all have ended

Row = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Stored:
    """The scores of some runs, and what is needed to make them again."""

    command: str  #: The shell command that trains the runs and writes their file.
    hardware: str  #: The machine and the versions that ran it.
    settings: Row  #: What all the runs have in common.
    #: For each run, what sets it apart (its seed, say) and its scores. Lists are read as arrays.
    runs: Sequence[Row] = field(repr=False)


def read_stored(path: Path) -> Stored:
    """Open a file that :func:`write_stored` wrote. Each list in a run becomes a read-only array."""
    with naming(path):
        contents = json.loads(path.read_text(encoding="utf-8"))
        runs = [{name: _array(value) for name, value in run.items()} for run in contents["runs"]]
        return Stored(**contents | {"runs": tuple(runs)})


def write_stored(path: Path, stored: Stored) -> None:
    """Write JSON with one line to a run. The floats in a run's NumPy arrays are rounded."""
    header = {"command": stored.command, "hardware": stored.hardware, "settings": stored.settings}
    lines = [f"{json.dumps(name)}: {json.dumps(value)}," for name, value in header.items()]
    runs = [json.dumps(dict(run), default=_rounded, separators=(",", ":")) for run in stored.runs]
    text = "\n".join(["{", *lines, '"runs": [', ",\n".join(runs), "]}", ""])
    path.write_text(text, encoding="utf-8")


def complete(
    path: Path, score: Callable[..., Row], plan: Sequence[Row], *, command: str, settings: Row
) -> None:
    """Make the file hold ``job | score(**job)`` for each job of the plan, and nothing else.

    Runs that it holds already stay, and after an interruption the same call does only the rest.
    """
    old = read_stored(path) if path.exists() else Stored(command, "", settings, [])
    if json.dumps(old.settings) != json.dumps(settings):
        raise ValueError(f"{path} was made with other settings: delete it to start again")
    kept = [next((run for run in old.runs if job.items() <= run.items()), None) for job in plan]
    missing = [job for job, run in zip(plan, kept, strict=True) if run is None]
    new = iter(sweep(lambda job: {**job, **score(**job)}, missing, cache=CACHE))
    machines = [old.hardware] * any(kept) + [describe_hardware()] * bool(missing)
    hardware = "; ".join(dict.fromkeys("; ".join(machines).split("; ")))
    write_stored(path, Stored(command, hardware, settings, [run or next(new) for run in kept]))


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
