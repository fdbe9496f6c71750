"""A reader's own data, and the space of compositional datasets."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from systematicity._guards.arguments import instance, integer, integers, number
from systematicity._guards.arrays import (
    LARGEST,
    FloatArray,
    column_names,
    frozen,
    matrix,
    warn_if_renamed,
)
from systematicity._guards.memory import require_floats
from systematicity._guards.warnings import warn
from systematicity._runs.results import ReadOnly
from systematicity.problem.modes import RowSpace
from systematicity.problem.whitening import coarseness, whiten, whitening

Blocks = tuple[range, range]

_FAR_OUT = 1000  # a whitened input of this size is hardly from the same source as the rest


class Dataset(ReadOnly):
    """Examples of inputs and targets, one per row.

    Parameters
    ----------
    inputs, targets
        Lists, arrays, data frames or tensors, which are copied. A flat sequence is one column.
        Columns count by position, and a test set whose names differ gets a warning.
    systematic_inputs, systematic_outputs
        How many of the first columns count as systematic. By default, all do.

    Examples
    --------
    >>> Dataset([[1, 0], [0, 1], [1, 1]], [1, 2, 3])
    <Dataset of 3 examples, 2 inputs and 1 outputs>
    """

    _whitenings: tuple[RowSpace, ...] = ()  # those that the inputs have been through, in order
    _names: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # of the inputs, and of the targets
    _coarseness = 0.0

    def __init__(
        self,
        inputs: ArrayLike,
        targets: ArrayLike,
        systematic_inputs: int | None = None,
        systematic_outputs: int | None = None,
    ) -> None:
        x, y = matrix("inputs", inputs), matrix("targets", targets)
        if len(x) != len(y):
            raise ValueError(
                f"inputs has {len(x)} rows but targets has {len(y)}: each needs one row per example"
            )
        self._arrays = x, y
        self._names = column_names(inputs), column_names(targets)
        self._coarseness = coarseness(inputs)
        self._blocks = (
            _blocks("systematic_inputs", systematic_inputs, x.shape[1]),
            _blocks("systematic_outputs", systematic_outputs, y.shape[1]),
        )

    def __repr__(self) -> str:
        inputs, outputs = self.widths
        return f"<Dataset of {self.examples} examples, {inputs} inputs and {outputs} outputs>"

    @property
    def inputs(self) -> FloatArray:
        """X, as ``[example, input]``."""
        return self._arrays[0]

    @property
    def targets(self) -> FloatArray:
        """Y, as ``[example, output]``."""
        return self._arrays[1]

    @property
    def examples(self) -> int:
        """P, the number of examples."""
        return len(self.inputs)

    @property
    def widths(self) -> tuple[int, int]:
        """The number of inputs, and of outputs."""
        return self.input_blocks[1].stop, self.output_blocks[1].stop

    @property
    def input_blocks(self) -> Blocks:
        """The systematic and the non-systematic input columns."""
        return self._blocks[0]

    @property
    def output_blocks(self) -> Blocks:
        """The systematic and the non-systematic output columns."""
        return self._blocks[1]

    def subset(self, rows: Iterable[int] | Iterable[bool]) -> "Dataset":
        """Some of the examples, with all their columns.

        Parameters
        ----------
        rows
            Row numbers, or a mask with True or False for every example. A row that is listed
            twice is learned from twice, which makes it a more frequent example.

        Returns
        -------
        Dataset
            Those examples, in that order.

        Examples
        --------
        >>> data = Dataset([1, 2, 3], [4, 5, 6])
        >>> data.subset([2, 0, 0]).targets.ravel()
        array([6., 4., 4.])
        >>> data.subset(data.inputs[:, 0] > 1).targets.ravel()
        array([5., 6.])
        """
        chosen = _row_numbers(rows, self.examples)
        require_floats(2 * len(chosen) * sum(self.widths), "A copy of these rows")
        return self._like(self.inputs[chosen], self.targets[chosen], self._whitenings)

    def split(self, train: int, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Divide the examples at random.

        Parameters
        ----------
        train
            How many examples go into the training set.
        seed
            Decides which they are.

        Returns
        -------
        tuple[Dataset, Dataset]
            The training set, and the rest.

        Examples
        --------
        >>> seen, unseen = CompositionalDataset(3, 2, 1, 1, 2).split(6)
        >>> seen.examples, unseen.examples
        (6, 2)
        """
        train = integer("train", train, 1, self.examples - 1)
        order = np.random.default_rng(integer("seed", seed)).permutation(len(self.inputs))
        return self.subset(np.sort(order[:train])), self.subset(np.sort(order[train:]))

    def whitened(self, like: "Dataset | None" = None) -> "Dataset":
        """The same task with inputs X Σx^(−1/2): variance 1 in every direction that has any.

        Of all whitenings this one stays closest to the old columns. It does not subtract means.
        A direction is dropped if it holds only round-off, which is judged for each column by its
        own size and precision, so float32 features are safe. Columns so unlike in size that one
        would drown another are rescaled first. Arithmetic in float64 hides the precision that
        features once had, so a test example that lands absurdly far out gets a warning.
        See :doc:`/book/own-data`.

        Parameters
        ----------
        like
            The training set, if this is a test set. Σx is then the training set's, so that a
            column means the same here as in ``like.whitened()``.

        Returns
        -------
        Dataset
            The new inputs, with the same targets.

        Examples
        --------
        >>> seen, unseen = Dataset([-2, 2], [0, 1]), Dataset([6], [1])
        >>> seen.whitened().inputs.ravel().round(9)
        array([-1.,  1.])
        >>> unseen.whitened(like=seen).inputs.ravel().round(9)
        array([3.])
        """
        like = self if like is None else instance("like", like, Dataset)
        if like.widths[0] != self.widths[0]:
            raise ValueError(
                f"like has {like.widths[0]} inputs, but this dataset has {self.widths[0]}"
            )
        warn_if_renamed(like._names[0], self._names[0])
        inputs = self.inputs
        if not self._whitenings:
            inputs = whiten(inputs, like._whitenings)  # ``like`` may be whitened already
        elif not _whitened_alike(columns_of(self), columns_of(like)):
            raise ValueError(
                "this dataset is already whitened in another way: start from its original inputs"
            )
        steps = whitening(like.inputs, like._coarseness)
        white = whiten(inputs, steps)
        # No training example can lie further out than √P.
        if (farthest := np.abs(white).max()) > _FAR_OUT + math.sqrt(like.examples):
            warn(
                f"an example lies {farthest:.2g} times further out than the training set's, in "
                "some direction, and will swamp the test loss. If that direction is the round-off "
                "of features that began as float32, give both datasets float32 inputs"
            )
        return self._like(white, self.targets, (*like._whitenings, *steps))

    def _like(
        self, inputs: FloatArray, targets: FloatArray, whitenings: tuple[RowSpace, ...]
    ) -> "Dataset":
        data = Dataset(inputs, targets, self.input_blocks[0].stop, self.output_blocks[0].stop)
        data._whitenings, data._names, data._coarseness = whitenings, self._names, self._coarseness
        return data


def _blocks(name: str, systematic: int | None, width: int) -> Blocks:
    edge = width if systematic is None else integer(name, systematic, maximum=width)
    return range(edge), range(edge, width)


def _row_numbers(rows: Any, examples: int) -> list[int]:
    """Row numbers, from row numbers or from a mask."""
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    if isinstance(rows, Iterable) and not isinstance(rows, range | str | bytes):
        rows = list(rows)
        if rows and all(isinstance(row, bool | np.bool_) for row in rows):
            if len(rows) != examples:
                raise ValueError(f"rows is a mask of length {len(rows)}, for {examples} examples")
            if not any(rows):
                raise ValueError("rows is a mask that is False everywhere: keep at least one")
            return [row for row, kept in enumerate(rows) if kept]
    chosen = integers("rows", rows, allow_repeats=True)
    integer("the largest of rows", max(chosen), maximum=examples - 1)
    if len(chosen) == examples > 2 and max(chosen) <= 1:
        warn("rows of 0s and 1s are read as row numbers: for a mask, give np.array(rows, bool)")
    return list(chosen)


class Columns(NamedTuple):
    """What a dataset's columns mean, as far as can be told without its examples."""

    inputs: tuple[str, ...]  # their names, if they came in a data frame
    targets: tuple[str, ...]
    probe: tuple[float, ...]  # what their whitening, if any, does to one generic vector


def columns_of(data: Dataset) -> Columns:
    """The ``Columns`` of a dataset."""
    probe = whiten(np.cos(np.arange(data.widths[0])), data._whitenings) if data._whitenings else ()
    return Columns(*data._names, tuple(probe))


def warn_if_unlike(first: Columns, second: Columns) -> None:
    """Warn unless a column means the same in the training set as in some other examples."""
    warn_if_renamed(first.inputs, second.inputs)
    warn_if_renamed(first.targets, second.targets)
    if not _whitened_alike(first, second):
        warn(
            "data and test were not whitened alike, so the test loss means nothing: "
            "use seen.whitened() and unseen.whitened(like=seen)"
        )


def _whitened_alike(first: Columns, second: Columns) -> bool:
    one, other = first.probe, second.probe
    return len(one) == len(other) and math.dist(one, other) <= 1e-6 * math.hypot(*one)


@dataclass(frozen=True)
class CompositionalDataset(Dataset):
    """X = [Ωx, rI, …, rI] and Y = [Ωy, rI, …, rI], after Jarvis, Klein, Rosman and Saxe.

    The matrices are built on first use. See :doc:`/book/datasets`.

    Parameters
    ----------
    n_x
        The number of bits (±1). Ωx lists all P = 2^n_x patterns of them.
    n_y
        How many of the bits are spoken: Ωy is the first ``n_y`` columns of Ωx.
    k_x, k_y
        The copies of the P×P identity in the inputs (tags), and in the targets (names).
    r
        The scale of the tags and names.

    Examples
    --------
    >>> CompositionalDataset(n_x=1, n_y=1, k_x=1, k_y=0, r=3).inputs
    array([[ 1.,  3.,  0.],
           [-1.,  0.,  3.]])
    """

    n_x: int
    n_y: int
    k_x: int
    k_y: int
    r: float

    def __post_init__(self) -> None:
        clean = {
            "n_x": integer("n_x", self.n_x, 1, 1000),  # 2^1000 is near the largest float
            **{name: integer(name, getattr(self, name)) for name in ("n_y", "k_x", "k_y")},
            "r": number("r", self.r, allow_zero=True),
        }
        vars(self).update(clean)
        if self.n_y > self.n_x:
            raise ValueError(
                f"n_y={self.n_y} exceeds n_x={self.n_x}: "
                "the systematic outputs are a subset of the input bits"
            )
        if self.n_y == self.k_y == 0:
            raise ValueError("n_y=0 and k_y=0 leave no outputs: raise one of them")
        if max(self.r, self.k_x, self.k_y) >= LARGEST:
            raise ValueError(f"r, k_x and k_y must be below {LARGEST:g}, or the theory overflows")

    @property
    def examples(self) -> int:
        """P = 2^n_x."""
        return 1 << self.n_x

    @cached_property
    def _arrays(self) -> tuple[FloatArray, FloatArray]:  # type: ignore[override]
        way_out = "lower n_x, or use spectrum and predict"
        require_floats(2 * self.examples * sum(self.widths), f"Building {self}", way_out)
        counting = np.arange(self.examples)[:, None] >> np.arange(self.n_x)[::-1]
        bits = 1.0 - 2.0 * (counting & 1)

        def join(systematic: FloatArray, copies: int) -> FloatArray:
            names = [self.r * np.eye(self.examples)] * copies if copies else []
            return frozen(np.hstack([systematic, *names]))

        return join(bits, self.k_x), join(bits[:, : self.n_y], self.k_y)

    @cached_property
    def _blocks(self) -> tuple[Blocks, Blocks]:  # type: ignore[override]
        return (
            _blocks("n_x", self.n_x, self.n_x + self.k_x * self.examples),
            _blocks("n_y", self.n_y, self.n_y + self.k_y * self.examples),
        )
