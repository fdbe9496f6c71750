"""The door of ``train``, ``predict`` and ``iterate``: what gets past it needs no more checking."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from systematicity._guards.arguments import flag, instance, number
from systematicity._guards.arrays import IntArray
from systematicity._guards.divergence import require_stable
from systematicity._guards.memory import require_floats
from systematicity._guards.warnings import warn
from systematicity.problem.datasets import Dataset, columns_of, matched
from systematicity.problem.networks import Module, Network, Part, by_writers, parts_of, weight_count
from systematicity.problem.results import Settings
from systematicity.problem.starts import Layers, Start

Doubt = tuple[float, str]  # an estimate of a theory's relative error, and its cause

_REFUSED = 0.2


@dataclass(frozen=True)
class Request:
    """A network, a task and a start, which are known to fit together."""

    net: Network
    data: Dataset
    init: Start
    learning_rate: float
    test: Dataset | None = None
    extrapolate: bool = False  # whether a theory is wanted even where it fails

    @cached_property
    def modules(self) -> tuple[Module, ...]:
        """The network's modules on this dataset."""
        return self.net.modules(self.data)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """What each module sees of the data."""
        return parts_of(self.net, self.data)

    def initial_weights(self, generation: int = 0) -> Layers:
        """``[module][layer][run, to, from]``. They may be read-only."""
        return self.init.weights(self.net, self.parts, generation)

    def require_room(self, working: int) -> None:
        """Raise unless the data fit in memory, with each run's weights and ``working`` floats."""
        each = 4 * weight_count(self.net, self.parts) + working
        columns = max(sum(self.data.widths), sum(part.widths[0] for part in self.parts))
        floats = 3 * self.data.examples * columns + self.init.runs * each
        require_floats(floats, "This request", "use fewer seeds, hidden units or examples")

    def require_stable(self, rows: IntArray | None = None) -> None:
        """Raise if one layer is bound to diverge, on all examples or on ``rows[run, lesson]``.

        An output's loss curves as its inputs vary. In more layers, it depends on the weights too.
        """
        if self.net.depth > 1:
            return
        parts = dict(zip(self.modules, self.parts, strict=True))
        for writers in by_writers(self.modules):
            if rows is None and len(writers) == 1:
                variances = parts[writers[0]].space.variances  # which training needs anyway
            else:
                read = np.hstack([parts[module].inputs for module in writers])
                read = read if rows is None else read[rows]
                variances = np.linalg.svd(read, compute_uv=False) ** 2 / read.shape[-2]
            require_stable(variances.max(initial=0), self.learning_rate)

    def heed(self, doubts: Iterable[Doubt], small: float) -> None:
        """Warn of the gravest doubt unless its error is ``small``, and refuse if it is large."""
        error, cause = (0, "") if self.extrapolate else max(doubts, default=(0, ""))
        estimate = f"about {error:.0%}" if error < 1 else "more than its own size"
        if error > _REFUSED:
            raise ValueError(
                f"the theory does not cover this, and may be off by {estimate}, because {cause}. "
                "Simulate with train, or give extrapolate=True to watch the theory fail"
            )
        if error > small:
            warn(f"the prediction is rough, and may be off by {estimate}, because {cause}")

    def settings(self, method: str, **options: Any) -> Settings:
        """What a result remembers of this request."""
        asked = self.net, repr(self.data), self.init, self.learning_rate
        return Settings(method, *asked, **options, _columns=columns_of(self.data))


def accept(
    net: Network,
    data: Dataset,
    init: Start,
    learning_rate: float,
    test: Dataset | None = None,
    extrapolate: bool = False,
) -> Request:
    """Validate the arguments that every way of training shares."""
    instance("init", init, *Start.__subclasses__())
    rate = number("learning_rate", learning_rate)
    instance("net", net, Network).modules(instance("data", data, Dataset))
    return Request(net, data, init, rate, accept_test(data, test), flag("extrapolate", extrapolate))


def accept_test(data: Dataset, test: Dataset | None) -> Dataset | None:
    """The test set to use: its columns in the order of ``data``'s, and whitened as they were."""
    columns = columns_of(instance("data", data, Dataset))
    return None if test is None else matched(test, columns, "test")
