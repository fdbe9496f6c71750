"""How one mode grows: the sigmoid, the flow at any depth, and the recursion for finite steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp
from scipy.special import exprel

from systematicity._guards.arguments import flag, integer, number, recorded
from systematicity._guards.arrays import FloatArray, IntArray, plain
from systematicity._guards.divergence import ROUND_OFF, diverged, require_descent, require_stable
from systematicity._runs.progress import progress

Field = Callable[[FloatArray], FloatArray]

_LOOK = 1000  # steps between looks for overflow, and for a standstill
_PATIENCE = 10**5  # steps that take only seconds
_MOST_STEPS = 10**9  # even one mode takes hours over so many


@dataclass(frozen=True)
class Clock:
    """How deep the network is, how it steps, and when it is read."""

    depth: int
    learning_rate: float
    epochs: IntArray
    flow: bool

    @property
    def time(self) -> FloatArray:
        """The recorded epochs, in units of τ."""
        return np.asarray(self.learning_rate * self.epochs, float)


def sigmoid(
    t: FloatArray, value: FloatArray, variance: FloatArray, initial: FloatArray
) -> FloatArray:
    """The strength of a mode in two layers, in the limit of small steps:

        π(t) = (λ/δ) / (1 + (λ/(δ π0) − 1) e^(−2λt)),

    for the singular ``value`` λ, the input ``variance`` δ and t in units of τ. It is written with
    exprel(x) = (eˣ − 1)/x, which stays accurate for the tiny λ of a vast dataset.
    """
    x = -2 * value * t
    return np.asarray(initial / (np.exp(x) + 2 * initial * variance * t * exprel(x)))


def exponential(
    t: FloatArray, value: FloatArray, variance: FloatArray, initial: FloatArray
) -> FloatArray:
    """As ``sigmoid``, in one layer: π(t) = π0 e^(−δt) + (λ/δ) (1 − e^(−δt))."""
    return np.asarray(initial * np.exp(-variance * t) + value * t * exprel(-variance * t))


def grow(gains: FloatArray, target: FloatArray, initial: FloatArray, clock: Clock) -> FloatArray:
    """Strengths ``[time, ..., pathway]`` of pathways that race to remove the error e = c − Σ a π.

    Each layer of the pathway with gain a follows τ dw/dt = w^(L−1) a e. A lone pathway is an
    ordinary mode, with δ = a² and λ = a c.
    """
    gains, initial = np.broadcast_arrays(gains, initial)
    depth, alone = clock.depth, initial.shape[-1] == 1
    t = clock.time.reshape(-1, *[1] * initial.ndim)
    if clock.flow and alone and depth == 2:
        return sigmoid(t, gains * target, gains**2, initial)
    if clock.flow and alone and depth == 1:
        return exponential(t, gains * target, gains**2, initial)

    def error(w: FloatArray) -> FloatArray:
        return np.asarray(target - (gains * w**depth).sum(axis=-1, keepdims=True))

    def velocity(w: FloatArray) -> FloatArray:
        return w ** (depth - 1) * gains * error(w)

    return follow(velocity, error, initial ** (1 / depth), clock) ** depth


def mode_strength(
    singular_value: ArrayLike,
    input_variance: ArrayLike,
    initial: ArrayLike,
    *,
    depth: int,
    learning_rate: float,
    epochs: int | Iterable[int],
    flow: bool = False,
) -> FloatArray:
    """The strength π = w^L of a mode that has the same weight w in each of L layers.

    It follows w ← w + ε w^(L−1) (λ − δ w^L). See :doc:`/book/dynamics`.

    Parameters
    ----------
    singular_value, input_variance, initial
        λ, δ and the strength at epoch 0. They may be arrays, which broadcast.
    depth
        L.
    learning_rate
        ε.
    epochs
        A count, which records epochs 0 … count, or an increasing sequence of epochs.
    flow
        Take the limit of small steps, τ dπ/dt = L π^(2 − 2/L) (λ − δπ).

    Returns
    -------
    numpy.ndarray
        π, as ``[time, ...]``.

    Examples
    --------
    >>> mode_strength(3, 2, 1e-4, depth=2, learning_rate=0.01, epochs=[0, 160, 500]).round(2)
    array([0. , 0.7, 1.5])
    """
    given = {"singular_value": singular_value, "input_variance": input_variance, "initial": initial}
    arrays = {name: plain(name, values) for name, values in given.items()}
    for name, values in arrays.items():
        ordered = np.sort(values.ravel()).tolist()  # NaN comes last
        for extreme in ordered[:1] + ordered[-1:]:
            number(name, extreme, allow_zero=name == "singular_value")
    value, variance, start = np.broadcast_arrays(*(x.astype(float) for x in arrays.values()))
    clock = Clock(
        integer("depth", depth, 1),
        number("learning_rate", learning_rate),
        recorded(epochs, 4 * start.size),
        flag("flow", flow),
    )
    if clock.depth == 1 and not clock.flow:
        require_stable(variance.max(initial=0), clock.learning_rate)
    gain = np.sqrt(variance)[..., None]  # a race with one runner
    return grow(gain, value[..., None] / gain, start[..., None], clock)[..., 0]


def follow(velocity: Field, error: Field, w: FloatArray, clock: Clock) -> FloatArray:
    """Follow τ dw/dt = velocity(w) in finite steps or as a flow, to each recorded epoch.

    Only the entries along the last axis interact. ``error`` is what they are there to remove.
    """
    if clock.flow:
        band, tolerance = w.shape[-1] - 1, 1e-14 * w[w > 0].min(initial=1)
        how = {"method": "LSODA", "rtol": 1e-12, "atol": tolerance, "lband": band, "uband": band}
        return integrate(velocity, w, clock.time, **how)
    reference = np.maximum(error(w) ** 2, error(0 * w) ** 2)
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is reported as an error
        path = _steps(velocity, w, clock)
        require_descent(error(path[-1]) ** 2, reference, clock.learning_rate, ROUND_OFF)
    return path


def _steps(velocity: Field, w: FloatArray, clock: Clock) -> FloatArray:
    """Take the steps w ← w + ε velocity(w), until the last epoch or until they change nothing."""
    path, done, last = np.empty((len(clock.epochs), *w.shape)), 0, int(clock.epochs[-1])
    earlier = w
    for epoch in progress(range(last + 1), "predicting"):
        if epoch == clock.epochs[done]:
            path[done], done = w, done + 1
        if epoch % _LOOK == 0:
            if not np.isfinite(w).all():
                raise diverged(clock.learning_rate)
            if epoch and np.array_equal(w, earlier):  # all that follows is a repeat
                rests, which = np.unique((clock.epochs[done:] - epoch) % _LOOK, return_inverse=True)
                if rests.size:
                    path[done:] = _steps(velocity, w, replace(clock, epochs=rests))[which]
                break
            if epoch >= _PATIENCE and last > _MOST_STEPS:
                raise ValueError(
                    f"epoch {last} is hours of finite steps away, and the modes are still moving "
                    f"at epoch {epoch}: use flow=True, or a larger learning_rate and fewer epochs"
                )
            earlier = w
        w = w + clock.learning_rate * velocity(w)
    return path


def integrate(velocity: Field, w: FloatArray, time: FloatArray, **how: Any) -> FloatArray:
    """Solve τ dw/dt = velocity(w) at each ``time``, with these options for ``solve_ivp``."""
    if time[-1] == 0 or w.size == 0:
        return np.broadcast_to(w, (len(time), *w.shape))

    def slope(t: float, flat: FloatArray) -> FloatArray:
        bar.update(max(int(100 * t / time[-1]) - bar.n, 0))
        return velocity(flat.reshape(w.shape)).ravel()

    with progress(None, "flowing", total=100, unit="%", miniters=0) as bar:
        solution = solve_ivp(slope, (0, time[-1]), w.ravel(), t_eval=time, **how)
    if not solution.success:
        raise ValueError(f"the flow could not be integrated ({solution.message}): use train")
    return np.asarray(solution.y.T.reshape(-1, *w.shape))
