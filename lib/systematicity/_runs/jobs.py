"""One job of a sweep, as it runs here or in a worker, and the report that it sends back."""

import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from systematicity._runs import generators
from systematicity._runs.generators import Seeds
from systematicity._runs.packer import Code, Packer
from systematicity._runs.parcels import Parcel, importing

_HOME = os.getpid()
_TURNS = WeakValueDictionary[str, Any]()  # for each sweep, the lock of its jobs in this process
_MAKING_A_LOCK = threading.Lock()


@dataclass
class Report:
    """What became of a job."""

    result: Any = None  # or the exception that it raised
    trace: str = ""  # where it failed, if it did
    drew: dict[str, int] = field(default_factory=dict)  # the sweep's seeds, of those that it used
    stream: int = 0  # what was added to those seeds, to make them its own
    warned: list[tuple[Warning, str, int]] = field(default_factory=list)  # with file and line


def run(function: Callable[[Any], Any], setting: object, seeds: Seeds, stream: int) -> Report:
    """Call the function, with the global generators seeded for this job alone."""
    report, own = Report(stream=stream), {name: seed + stream for name, seed in seeds.items()}
    generators.seed(own)
    untouched = generators.draw(*own)
    generators.seed(own)
    try:
        report.result = function(setting)
    except Exception as error:
        report.result, report.trace = error, traceback.format_exc()
    after = generators.draw(*untouched)
    report.drew = {name: seeds[name] for name in after if after[name] != untouched[name]}
    return report


def run_copy(parcel: Parcel, seeds: Seeds, stream: int) -> tuple[Report, Code]:
    """Run a parcel's job, and note its warnings."""
    function, setting, copies = parcel.open()
    if os.getpid() != _HOME and "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)  # a fork would wait for its parent's threads
    with importing(copies), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        report = run(function, setting, seeds, stream)
    report.warned = [(w.message, w.filename, w.lineno) for w in caught]  # type: ignore[misc]
    return report, copies


def work(parcel: Parcel, seeds: Seeds, stream: int, sweep: str) -> bytes:
    """A worker's task. Threads take turns, as they share the generators and the warnings."""
    with _MAKING_A_LOCK:
        turn = _TURNS.setdefault(sweep, threading.Lock())
    with turn, generators.borrowed():
        report, copies = run_copy(parcel, seeds, stream)
    return Packer(copies).dumps(report)  # a tensor would cross as a file descriptor; bytes do not
