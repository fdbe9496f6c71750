"""Architectures, as lists of modules whose outputs add."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from systematicity._guards.arguments import choice, count, indices, instance, integer
from systematicity._guards.arrays import FloatArray
from systematicity._guards.labels import Names
from systematicity.problem.datasets import Dataset
from systematicity.problem.modes import RowSpace, Spectrum, numerical_spectrum, row_space

# The blocks that each module reads and writes: Ω, Γ or both.
_OMEGA, _GAMMA, _BOTH = range(3)
_ARCHITECTURES = {
    "dense": [(_BOTH, _BOTH)],
    "input_partitioned": [(_OMEGA, _BOTH), (_GAMMA, _BOTH)],
    "output_partitioned": [(_BOTH, _OMEGA), (_BOTH, _GAMMA)],
    "fully_partitioned": [(_OMEGA, _OMEGA), (_GAMMA, _GAMMA)],
}


@dataclass(frozen=True)
class Module:
    """A linear network of its own, from some columns of the inputs to some of the outputs.

    Parameters
    ----------
    inputs, outputs
        The columns that it reads, and those that it writes. Where several modules write to one
        column, their outputs add.

    Examples
    --------
    >>> Module(inputs=[0, 1, 2], outputs=[4, 0])
    Module(inputs=range(0, 3), outputs=(4, 0))
    """

    inputs: Sequence[int]
    outputs: Sequence[int]

    def __post_init__(self) -> None:
        for name in ("inputs", "outputs"):
            columns = indices(name, getattr(self, name), allow_empty=True)
            unbroken = range(columns[0], columns[-1] + 1) if columns else range(0)
            if isinstance(columns, tuple) and columns == tuple(unbroken[: len(columns) + 1]):
                columns = unbroken  # so that whole blocks are recognized, however they are given
            vars(self)[name] = columns


@dataclass(frozen=True)
class Network:
    """A linear network with no biases: each module computes W_L ⋯ W_2 W_1 x.

    See :doc:`/book/modularity` for the architectures.

    Parameters
    ----------
    depth
        L, the number of weight matrices, so 1 is shallow.
    hidden
        The width of each hidden layer of each module.
    architecture
        ``"dense"``, ``"input_partitioned"``, ``"output_partitioned"``, ``"fully_partitioned"``
        or a list of :class:`Module`.

    Examples
    --------
    >>> Network(hidden=32, architecture="output_partitioned")
    Network(depth=2, hidden=32, architecture='output_partitioned')
    """

    depth: int = 2
    hidden: int = 50
    architecture: str | Sequence[Module] = "dense"

    def __post_init__(self) -> None:
        vars(self).update(depth=integer("depth", self.depth, 1))
        vars(self).update(hidden=integer("hidden", self.hidden, 1))
        if isinstance(self.architecture, str) or not isinstance(self.architecture, Iterable):
            choice("architecture", self.architecture, _ARCHITECTURES)
            return
        modules = tuple(instance("each part of architecture", m, Module) for m in self.architecture)
        if not modules:
            raise ValueError("architecture is empty: give at least one Module")
        vars(self).update(architecture=modules)

    def modules(self, data: Dataset) -> tuple[Module, ...]:
        """The modules that this network has on a dataset.

        Parameters
        ----------
        data
            Its blocks say where a named architecture is cut.

        Returns
        -------
        tuple[Module, ...]
            In the order that results use. A named partition lists its systematic module first.

        Examples
        --------
        >>> from systematicity import linear
        >>> data = linear.CompositionalDataset(3, 2, 1, 1, 2)
        >>> Network(architecture="fully_partitioned").modules(data)[0]
        Module(inputs=range(0, 3), outputs=range(0, 2))
        """
        reads, writes = ((*b, range(b[1].stop)) for b in (data.input_blocks, data.output_blocks))
        if isinstance(self.architecture, str):
            return tuple(Module(reads[i], writes[o]) for i, o in _ARCHITECTURES[self.architecture])
        for index, module in enumerate(self.architecture):
            _require_columns(index, "inputs", module.inputs, reads[_BOTH])
            _require_columns(index, "outputs", module.outputs, writes[_BOTH])
        return tuple(self.architecture)


def _require_columns(index: int, name: str, columns: Sequence[int], whole: range) -> None:
    ends = (columns[0], columns[-1]) if isinstance(columns, range) and columns else columns
    if ends and max(ends) not in whole:
        raise ValueError(
            f"architecture[{index}].{name} has column {max(ends)}, "
            f"but the dataset's {name} are columns 0 to {whole.stop - 1}"
        )


@dataclass(frozen=True, eq=False)
class Part:
    """The part of a dataset that one module sees. Each matrix is built once, on first use."""

    data: Dataset
    module: Module

    @property
    def widths(self) -> tuple[int, int]:
        """The number of the module's inputs, and of its outputs."""
        return count(self.module.inputs), count(self.module.outputs)

    @property
    def names(self) -> tuple[Names, Names]:
        """The names of the module's inputs and of its outputs, where the dataset has any."""
        inputs, targets = self.data._names
        return (
            inputs and tuple(inputs[column] for column in self.module.inputs),
            targets and tuple(targets[column] for column in self.module.outputs),
        )

    @cached_property
    def inputs(self) -> FloatArray:
        """``[example, input]``"""
        return self.data.inputs[:, list(self.module.inputs)]

    @cached_property
    def targets(self) -> FloatArray:
        """``[example, output]``"""
        return self.data.targets[:, list(self.module.outputs)]

    @cached_property
    def space(self) -> RowSpace:
        """The principal directions of the inputs."""
        return row_space(self.inputs)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The modes, by SVD."""
        return numerical_spectrum(self.inputs, self.targets, self.space)

    @property
    def whole_blocks(self) -> list[tuple[bool, bool]] | None:
        """Whether the module reads Ω and Γ, and whether it writes them. None if it cuts a block."""
        found = []
        for columns, (omega, gamma) in (
            (self.module.inputs, self.data.input_blocks),
            (self.module.outputs, self.data.output_blocks),
        ):
            options = {range(gamma.stop): (True, True), omega: (True, False), gamma: (False, True)}
            if not isinstance(columns, range) or columns not in options:
                return None
            found.append(options[columns])
        return found


def parts_of(net: Network, data: Dataset) -> tuple[Part, ...]:
    """What each of a network's modules sees of the data."""
    return tuple(Part(data, module) for module in net.modules(data))


def weight_count(net: Network, parts: Sequence[Part]) -> int:
    """The number of weights in one network."""
    if net.depth == 1:
        return sum(math.prod(part.widths) for part in parts)
    return sum(net.hidden * (sum(part.widths) + (net.depth - 2) * net.hidden) for part in parts)


def layer_shapes(net: Network, part: Part) -> list[tuple[int, int]]:
    """(to, from) for each layer of one module, input layer first."""
    inputs, outputs = part.widths
    sizes = [inputs, *[net.hidden] * (net.depth - 1), outputs]
    return [(after, before) for before, after in pairwise(sizes)]


def share_outputs(modules: Sequence[Module]) -> bool:
    """Whether any output is written by more than one module."""

    def meet(a: Sequence[int], b: Sequence[int]) -> bool:
        if isinstance(a, range) and isinstance(b, range) and a.step == b.step == 1:
            return max(a.start, b.start) < min(a.stop, b.stop)  # the ranges may be vast
        return not set(a).isdisjoint(b)

    return any(meet(first.outputs, second.outputs) for first, second in combinations(modules, 2))


def by_writers(modules: Sequence[Module]) -> dict[tuple[Module, ...], list[int]]:
    """The output columns, grouped by the modules that write to them."""
    writers = defaultdict(list)
    for module in modules:
        for column in module.outputs:
            writers[column].append(module)
    groups = defaultdict(list)
    for column, its_writers in writers.items():
        groups[tuple(its_writers)].append(column)
    return groups


def as_index(columns: Sequence[int]) -> Any:
    """An index for these columns: a slice if they are unbroken, which spares a copy."""
    if isinstance(columns, range) and columns.step == 1:
        return slice(columns.start, columns.stop)
    return np.array(columns, int)


def whole_map(modules: Sequence[Module], maps: Sequence[FloatArray], data: Dataset) -> FloatArray:
    """The network's map ``[..., output, input]``, as the sum of each module's map in its place."""
    inputs, outputs = data.widths
    total = np.zeros((*maps[0].shape[:-2], outputs, inputs))
    for module, own in zip(modules, maps, strict=True):
        rows, columns = as_index(module.outputs), as_index(module.inputs)
        if not isinstance(rows, slice) and not isinstance(columns, slice):
            rows = rows[:, None]  # every row with every column
        total[..., rows, columns] += own
    return total
