"""The neural tangent kernel: how a wide network's learning spreads from one input to another."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from systematicity._guards.arguments import integer
from systematicity._guards.arrays import FloatArray, matrix
from systematicity._guards.labels import labels_of, places
from systematicity._guards.memory import require_floats


def kernel(inputs: ArrayLike, others: ArrayLike | None = None, *, depth: int = 2) -> FloatArray:
    """The tangent kernel of an infinitely wide ReLU network, at initial size 1.

    For two layers, and two inputs with the angle θ between them, it is

        K(x, x′) = ‖x‖ ‖x′‖ (sin θ + 2 (π − θ) cos θ) / (2π).

    A network of size γ = ``hidden`` · ``scale``² has γ^(``depth`` − 1) times this kernel.
    It is derived in :doc:`/book/nonlinear-networks`.

    Parameters
    ----------
    inputs
        One example in each row.
    others
        More examples, with the same columns, in any order if they have names. By default,
        ``inputs`` again.
    depth
        The number of weight matrices. With one, the kernel is the dot product.

    Returns
    -------
    numpy.ndarray
        ``[row of inputs, row of others]``

    Examples
    --------
    An input with itself, with one at right angles to it, and with its opposite:

    >>> from systematicity import relu
    >>> relu.kernel([[1, 0]], [[1, 0], [0, 1], [-1, 0]]).round(3)
    array([[1.   , 0.159, 0.   ]])
    """
    first = matrix("inputs", inputs)
    second = first if others is None else matrix("others", others)
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"inputs has {first.shape[1]} columns but others has {second.shape[1]}: "
            "give both as tables with one row per example, and the same columns"
        )
    order = places(labels_of(inputs)[1], labels_of(others)[1], "the columns of inputs and others")
    return tangent_kernel(first, second[:, order], integer("depth", depth, 1))


def tangent_kernel(first: FloatArray, second: FloatArray, depth: int) -> FloatArray:
    """``kernel``, for arguments that are known to be valid."""
    require_floats(10 * len(first) * len(second), "This kernel", "use fewer examples")
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    angle = _angles(first, second)
    total = np.cos(angle)
    for layer in range(1, depth):
        both_on = (np.pi - angle) / (2 * np.pi)  # the fraction of units that both inputs open
        cosine = (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / np.pi  # of their activities
        # The layers below act through the open units. The layer above learns from the activities,
        # whose squared lengths are halved by each layer of gates.
        total = both_on * total + cosine * 0.5**layer
        angle = np.arccos(np.minimum(cosine, 1))
    return np.asarray(lengths * total)


def _angles(first: FloatArray, second: FloatArray) -> FloatArray:
    """The angle between each pair of rows.

    The arccosine of a dot product would lose half its digits for rows that are nearly parallel.
    """
    u, v = _directions(first), _directions(second)
    return np.asarray(2 * np.arctan2(cdist(u, v), cdist(u, -v)))


def _directions(rows: FloatArray) -> FloatArray:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))
