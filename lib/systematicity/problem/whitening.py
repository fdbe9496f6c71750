"""Whitening, which must tell the directions in which inputs vary from those of their round-off."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from systematicity._guards.arrays import FloatArray
from systematicity.problem.modes import RowSpace, row_space

# How far off a computed feature may be, as a share of its size
_DOUBLE, _SINGLE, _HALF = 1e-13, 1e-6, {"float16": 1e-3, "bfloat16": 8e-3}
_RESOLVED = 1e-10  # an SVD gives six digits of a length that is this share of the largest

_FAR_OUT = 1000  # a whitened input of this size is hardly from the same source as the rest

Step = RowSpace | FloatArray  # Σx, or just the unit of each column


def coarseness(values: Any) -> float:
    """The round-off of a table in half precision, which its values alone would not show."""
    typed = values[0] if isinstance(values, list | tuple) else values
    kinds = getattr(typed, "dtypes", getattr(typed, "dtype", None))  # a data frame has several
    return max(_HALF.get(str(kind).removeprefix("torch."), 0.0) for kind in np.ravel([kinds]))


def whitening(inputs: FloatArray, coarse: float) -> tuple[Step, ...]:
    """The steps by which ``whiten`` gives these inputs variance 1 wherever they really vary."""
    noise = _round_off(inputs, coarse)
    scaled = row_space(inputs / noise)  # no column's unit matters here, and round-off is about 1
    rank = int((scaled.variances > (1 + np.sqrt(len(noise) / len(inputs))) ** 2).sum())
    space = row_space(inputs)
    # Whatever is kept must stand clear of the SVD's own error, and of whatever is dropped.
    dropped = noise[inputs.any(axis=0)].max(initial=0) * (rank < len(space.variances))
    if (space.variances[:rank] > max(_RESOLVED**2 * space.variances[0], dropped**2)).all():
        return (space.leading(rank),)
    return noise, scaled.leading(rank)


def whiten(inputs: FloatArray, steps: Sequence[Step]) -> FloatArray:
    """X Σx^(−1/2), for each step's Σx in turn."""
    for step in steps:
        if isinstance(step, RowSpace):
            inputs = inputs @ step.basis / np.sqrt(step.variances) @ step.basis.T
        else:
            inputs = inputs / step
    return inputs


def require_signal(white: FloatArray, steps: Sequence[Step]) -> None:
    """Raise if whitened examples lie far out, along a direction that may be only round-off."""
    last = steps[-1]
    assert isinstance(last, RowSpace)
    faint = last.variances < _SINGLE**2 * last.variances.max(initial=0)
    farthest = np.abs(white @ last.basis[:, faint]).max(initial=0)
    if farthest > _FAR_OUT + np.sqrt(len(white)):  # no training example lies beyond √P
        raise ValueError(
            f"an example lies {farthest:.2g} times further out than the training set's, along a "
            "direction as faint as the round-off of float32: if the features began as float32, "
            "give the training set float32 inputs, and otherwise rescale or drop that feature"
        )


def _round_off(inputs: FloatArray, coarse: float) -> FloatArray:
    """The error that each column may hold.

    Whole numbers are exact. Any other column that fits into float32 is taken to have been
    computed in it, since stacking it beside a column of ones is enough to lose its type.
    """
    with np.errstate(over="ignore"):
        single = (inputs == inputs.astype(np.float32)).all(axis=0)
    whole = ((inputs == inputs.round()) & (np.abs(inputs) < 2**24)).all(axis=0)
    sizes = np.sqrt((inputs**2).mean(axis=0))
    return np.where(single & ~whole, max(coarse, _SINGLE), _DOUBLE) * np.where(sizes > 0, sizes, 1)
