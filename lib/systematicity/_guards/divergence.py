"""The one error for training whose steps overshoot ever further."""

import numpy as np

from systematicity._guards.arrays import FloatArray
from systematicity._guards.warnings import warn

_BLOW_UP = 1e3  # descent that multiplies the loss by this much is not descending
_RISING = "gradient descent is diverging at learning_rate={:g}: use {}"


class Diverged(ValueError, FloatingPointError):
    """Training blew up, most often because the learning rate is too large.

    It is both a ``ValueError`` and a ``FloatingPointError``.

    Examples
    --------
    >>> from systematicity import Diverged, linear
    >>> net, data = linear.Network(), linear.CompositionalDataset(3, 2, 1, 1, 2)
    >>> try:
    ...     linear.train(net, data, init=linear.Gaussian(), learning_rate=3, epochs=100)
    ... except Diverged:
    ...     print("too fast")
    too fast
    """


def diverged(learning_rate: float, way_out: str = "a smaller learning rate") -> Diverged:
    """The error to raise when gradient descent has diverged."""
    return Diverged(
        f"gradient descent diverges at learning_rate={learning_rate:g}: "
        f"use {way_out}, smaller initial weights, or data on a smaller scale"
    )


def require_descent(loss: FloatArray, reference: FloatArray | float, learning_rate: float) -> None:
    """Raise if a loss is not finite, or is far above the ``reference`` where it began."""
    if not (np.isfinite(loss).all() and (loss <= _BLOW_UP * reference).all()):
        raise diverged(learning_rate)


def warn_if_rising(last: FloatArray, reference: FloatArray | float, learning_rate: float) -> None:
    """Warn if a loss ends above its ``reference``: a slow divergence that has not yet blown up."""
    if (last > (1 + 1e-6) * reference).any():  # the margin is for round-off
        warn(_RISING.format(learning_rate, "a smaller one"))


def warn_if_unstable(curvature: float, learning_rate: float) -> bool:
    """Warn if the steps overshoot a loss of this fixed curvature, and say whether they do."""
    if unstable := learning_rate * curvature > 2 + 1e-12:
        warn(_RISING.format(learning_rate, f"one below {2 / curvature:.3g}"))
    return bool(unstable)
