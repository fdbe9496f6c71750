"""What one generation of learners passes to the next."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from systematicity._guards.arguments import integer
from systematicity._guards.arrays import FloatArray, IntArray, matrix
from systematicity.problem.datasets import Dataset
from systematicity.problem.starts import random_stream

Channel = Callable[[FloatArray, np.random.Generator], ArrayLike]


def accept_channel(
    data: Dataset, bottleneck: int | None, transmit: Channel | None
) -> tuple[int, str | None]:
    """How many examples each learner is shown, and the name of ``transmit``."""
    if transmit is not None and not callable(transmit):
        raise TypeError(f"transmit={transmit!r} must be a function of (language, rng)")
    shown = data.examples if bottleneck is None else bottleneck
    name = getattr(transmit, "__name__", type(transmit).__name__) if transmit else None
    return integer("bottleneck", shown, 1, data.examples), name


def heard(
    transmit: Channel, languages: FloatArray, seeds: Sequence[int], generation: int
) -> FloatArray:
    """What each lineage's learner hears of ``languages[run, example, output]``."""
    tables = []
    for said, seed in zip(languages, seeds, strict=True):
        rng = random_stream(seed, generation, 1)  # apart from the weights' and the lessons'
        tables.append(matrix("the result of transmit", transmit(said, rng)))
        if tables[-1].shape != said.shape:
            raise ValueError(f"transmit returned shape {tables[-1].shape}, but needs {said.shape}")
    return np.array(tables)


def lessons_of(seeds: Sequence[int], generation: int, data: Dataset, shown: int) -> IntArray:
    """The rows that each lineage's learner is shown."""
    # The weights use other streams, so every architecture gets the same examples.
    orders = [random_stream(seed, generation, 0).permutation(data.examples) for seed in seeds]
    return np.sort(np.array(orders)[:, :shown])
