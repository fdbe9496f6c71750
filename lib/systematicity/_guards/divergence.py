"""The one policy for steps that overshoot: a training that does not descend raises ``Diverged``."""

import numpy as np
from numpy.typing import ArrayLike

BLOW_UP = 1e3  # no noise of minibatches or of an optimizer multiplies a loss by this much
ROUND_OFF = 1 + 1e-6  # nor should exact, full-batch descent end any higher than it began


class Diverged(ValueError, FloatingPointError):
    """Training blew up, or is bound to, most often because the learning rate is too large.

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


def diverged(learning_rate: float | None, way_out: str = "a smaller learning rate") -> Diverged:
    """The error to raise when training has diverged. An optimizer may have no single rate."""
    rate = "" if learning_rate is None else f" at learning_rate={learning_rate:g}"
    return Diverged(
        f"training diverges{rate}: "
        f"use {way_out}, smaller initial weights, or data on a smaller scale"
    )


def require_descent(
    loss: ArrayLike, reference: ArrayLike, learning_rate: float | None, most: float = BLOW_UP
) -> None:
    """Raise if a loss is not finite, or is over ``most`` times the ``reference`` where it began."""
    if not (np.isfinite(loss) & np.less_equal(loss, np.multiply(most, reference))).all():
        raise diverged(learning_rate)


def require_stable(curvature: float, learning_rate: float) -> None:
    """Raise if each step overshoots further than the last, on a loss of this curvature."""
    if learning_rate * curvature > 2 + 1e-12:
        raise diverged(learning_rate, f"one below {2 / curvature:.3g}")
