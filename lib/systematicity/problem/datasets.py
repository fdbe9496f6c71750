"""A reader's own data, and the space of compositional datasets."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from systematicity._guards.arguments import instance, integer, integers, number
from systematicity._guards.arrays import LARGEST, FloatArray, frozen, matrix
from systematicity._guards.labels import Labels, Names, labels_of, numbered, places
from systematicity._guards.memory import require_floats
from systematicity._runs.results import ReadOnly
from systematicity.problem.whitening import Step, coarseness, require_signal, whiten, whitening

Blocks = tuple[range, range]


class Dataset(ReadOnly):
    """Examples of inputs and targets, one per row.

    Parameters
    ----------
    inputs, targets
        Lists, arrays, data frames or tensors, which are copied. A flat sequence is one column.
        If both label their rows, the targets are put in the order of the inputs. Named columns
        are matched by name wherever this dataset meets another, or a run. Labels that cannot be
        matched are refused. Whatever has no labels counts by position.
    systematic_inputs, systematic_outputs
        How many of the first columns count as systematic. By default, all do.

    Examples
    --------
    >>> Dataset([[1, 0], [0, 1], [1, 1]], [1, 2, 3])
    <Dataset of 3 examples, 2 inputs and 1 outputs>
    """

    _whitenings: tuple[Step, ...] = ()  # those that the inputs have been through, in order
    _names: tuple[Names, Names] = ((), ())  # of the inputs, and of the targets
    _rows: Labels = ()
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
        (x_rows, x_names), (y_rows, y_names) = labels_of(inputs), labels_of(targets)
        self._arrays = x, frozen(y[places(x_rows, y_rows, "the rows of inputs and targets")])
        self._rows, self._names = x_rows if len(x_rows) else y_rows, (x_names, y_names)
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
            twice is learned from twice, which makes it a more frequent example. A mask that has
            labels is matched to those of the rows. A 0 or a 1 for every example could be either,
            and is refused.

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
        chosen = _row_numbers(rows, self.examples, self._rows)
        require_floats(2 * len(chosen) * sum(self.widths), "A copy of these rows")
        labels = np.asarray(self._rows)[chosen] if len(self._rows) else ()
        return self._like(self.inputs[chosen], self.targets[chosen], _rows=labels)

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
        features once had, so a test example that lands far out along such round-off is refused.

        A test set needs no whitening of its own: ``train``, ``predict`` and ``outputs_for`` whiten
        it as the training set was. Any dataset that is newly built from arrays counts as raw. See
        :doc:`/book/own-data`.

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
        inputs_of_like = columns_of(like).of_inputs()  # ``like`` may be whitened already
        alike = matched(self, inputs_of_like, "this dataset")
        return alike._whitened_by(whitening(like.inputs, like._coarseness))

    def _whitened_by(self, steps: tuple[Step, ...]) -> "Dataset":
        white = whiten(self.inputs, steps)
        require_signal(white, steps)
        return self._like(white, self.targets, _whitenings=self._whitenings + steps)

    def _like(self, inputs: FloatArray, targets: FloatArray, **changes: Any) -> "Dataset":
        """Other numbers, with this dataset's blocks, labels and past, apart from ``changes``."""
        data = Dataset(inputs, targets, self.input_blocks[0].stop, self.output_blocks[0].stop)
        past = ("_whitenings", "_names", "_rows", "_coarseness")
        vars(data).update({name: getattr(self, name) for name in past} | changes)
        return data


def _blocks(name: str, systematic: int | None, width: int) -> Blocks:
    edge = width if systematic is None else integer(name, systematic, maximum=width)
    return range(edge), range(edge, width)


def _row_numbers(rows: Any, examples: int, labels: Labels) -> list[int]:
    """Row numbers, from row numbers or from a mask."""
    if hasattr(rows, "get_indexer") and not numbered(labels):  # a pandas index
        raise ValueError("rows holds labels, not row numbers: use the mask frame.index.isin(rows)")
    its_labels, _ = labels_of(rows)
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    if isinstance(rows, Iterable) and not isinstance(rows, range | str | bytes):
        rows = list(rows)
        if rows and all(isinstance(row, bool | np.bool_) for row in rows):
            if len(rows) != examples:
                raise ValueError(f"rows is a mask of length {len(rows)}, for {examples} examples")
            if not any(rows):
                raise ValueError("rows is a mask that is False everywhere: keep at least one")
            order = places(labels, its_labels, "the examples and the mask")
            return list(np.flatnonzero(np.array(rows)[order]))
    chosen = integers("rows", rows, allow_repeats=True)
    integer("the largest of rows", max(chosen), maximum=examples - 1)
    if len(chosen) == examples > 2 and max(chosen) <= 1:
        raise ValueError(
            "rows has a 0 or a 1 for every example: for a mask give np.array(rows, bool), "
            "and to repeat the first two examples use data.subset([0, 1]).subset(rows)"
        )
    return list(chosen)


class Columns(NamedTuple):
    """What a dataset's columns mean, as far as can be told without its examples."""

    inputs: Names  # their names, if they came in a data frame
    targets: Names
    probe: tuple[float, ...]  # what their whitening, if any, does to one generic vector
    whitenings: tuple[Step, ...] = ()
    widths: tuple[int, ...] = ()

    def of_inputs(self) -> "Columns":
        """The same, for examples whose targets do not matter."""
        return self._replace(targets=(), widths=self.widths[:1])


def columns_of(data: Dataset) -> Columns:
    """The ``Columns`` of a dataset."""
    return Columns(*data._names, _probe(data, slice(None)), data._whitenings, data.widths)


def matched(data: Dataset, like: Columns | None, name: str) -> Dataset:
    """The same examples, with columns that mean what ``like``'s do: in its order, whitened alike.

    ``name`` is what an error calls them. If nothing is known of the columns, they stay as they are.
    """
    instance(name, data, Dataset)
    if like is None:
        return data
    for side, has, needs in zip(("inputs", "outputs"), data.widths, like.widths, strict=False):
        if has != needs:
            raise ValueError(f"{name} has {has} {side}, but the training set has {needs}")
    reads = places(like.inputs, data._names[0], f"the inputs of {name} and of the training set")
    writes = places(like.targets, data._names[1], f"the targets of {name} and of the training set")
    probe, raw = _probe(data, reads), not data._whitenings
    if not ((raw and like.whitenings) or _alike(probe, like.probe)):
        raise ValueError(
            f"{name} and the training set were not whitened alike: give {name} its original "
            "inputs, or whiten those with unseen.whitened(like=seen)"
        )
    if reads != slice(None) or writes != slice(None):
        names = like.inputs or data._names[0], like.targets or data._names[1]
        past = () if raw else like.whitenings
        data = data._like(
            data.inputs[:, reads], data.targets[:, writes], _names=names, _whitenings=past
        )
    return data._whitened_by(like.whitenings) if raw and like.whitenings else data


def _probe(data: Dataset, order: list[int] | slice) -> tuple[float, ...]:
    """What the whitening of ``data`` does to a generic vector, with the columns in this order."""
    if not data._whitenings:
        return ()
    generic = np.empty(data.widths[0])
    generic[order] = np.cos(np.arange(len(generic)))
    return tuple(whiten(generic, data._whitenings)[order])


def _alike(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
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
