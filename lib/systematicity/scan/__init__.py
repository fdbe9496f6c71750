"""SCAN (Lake and Baroni, 2018): commands such as *jump twice*, to be turned into actions.

The data are generated from the grammar, with no download. Only training and scoring need torch::

    from systematicity import scan

    data = scan.split("add_jump")
    results = scan.experiment(YourModel, data, seeds=range(3))
    print(results.test_accuracy)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from systematicity._guards.extras import require_extra
from systematicity.scan.grammar import ACTIONS, SPLITS, TOKENS, Split, commands, read, split
from systematicity.scan.stored import stored_runs

if TYPE_CHECKING:
    from systematicity.scan.scoring import answer, answers, encode, score
    from systematicity.scan.training import Results, experiment

__all__ = [
    "ACTIONS",
    "SPLITS",
    "TOKENS",
    "Results",
    "Split",
    "answer",
    "answers",
    "commands",
    "encode",
    "experiment",
    "read",
    "score",
    "split",
    "stored_runs",
]


def __getattr__(name: str) -> object:
    """Import torch only when a name that needs it is first used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra(f"scan.{name}", "torch", "torch")
    module = "training" if name in ("Results", "experiment") else "scoring"
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
