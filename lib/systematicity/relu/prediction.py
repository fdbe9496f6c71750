"""The kernel limit: the course of learning in closed form, with no weight ever changed."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from systematicity._guards.arrays import LARGEST, FloatArray, IntArray
from systematicity._guards.divergence import require_stable
from systematicity._guards.warnings import warn
from systematicity.problem.datasets import Dataset
from systematicity.problem.networks import Network, as_index, by_writers
from systematicity.problem.requests import Request, accept
from systematicity.problem.results import loss
from systematicity.problem.starts import Gaussian
from systematicity.relu.kernels import tangent_kernel
from systematicity.relu.network import forward, schedule
from systematicity.relu.results import Trajectory

_NARROW = 100  # a network's own kernel is off by about 2/√H, which is a fifth at this width


def predict(
    net: Network,
    data: Dataset,
    *,
    init: Gaussian,
    learning_rate: float,
    epochs: int | Iterable[int],
    test: Dataset | None = None,
) -> Trajectory:
    """What :func:`train` tends to, as the network gets wider and its start larger.

    Each run begins at its own first outputs, and then follows ΔŶ = ε K (Y − Ŷ) / P, solved exactly
    for any number of steps. K is :func:`kernel` times γ^(depth − 1), where γ = H σ² is the initial
    size. Modules that write to the same output add their kernels. It holds for any data.

    The gap to :func:`train` shrinks as 1/γ and 1/√H. A warning tells when the network has under
    100 hidden units, when its weights would have to move by more than their own size, or when the
    learning rate is close to the largest stable one. See :doc:`/book/nonlinear-networks`.

    Parameters
    ----------
    net, data
        The network, of any depth and architecture, and the examples that it learns from.
    init
        A ``linear.Gaussian`` start. Its scale σ sets the kernel, and its seeds the first outputs.
    learning_rate
        ε. A rate at which the steps diverge is an error, which gives the largest stable one.
    epochs
        A count, which records epochs 0 … count, or an increasing sequence of the epochs to record.
        A late epoch costs no more than an early one.
    test
        Other examples, on which the outputs and the loss are predicted too.

    Returns
    -------
    Trajectory
        The outputs and the loss at each recorded epoch.

    Examples
    --------
    The first word, on a pair of bits that never occurs in training. It should be 1.

    >>> from systematicity import linear, relu
    >>> data = linear.CompositionalDataset(n_x=4, n_y=1, k_x=0, k_y=0, r=1)
    >>> seen, unseen = data.subset(range(4, 16)), data.subset(range(4))
    >>> how = dict(init=linear.Gaussian(0.02, range(10)), learning_rate=0.1, epochs=[10**6])
    >>> law = relu.predict(linear.Network(2, 10_000), seen, **how, test=unseen)
    >>> print(law.test_outputs.mean().round(1))
    0.3
    """
    request = accept(net, data, init, learning_rate, test)
    test = request.test
    if not isinstance(init, Gaussian):
        raise TypeError(
            f"the kernel is an average over Gaussian weights, so init cannot be "
            f"{type(init).__name__}: use linear.Gaussian(…), or simulate with relu.train"
        )
    size = net.hidden * init.scale**2
    if (net.depth - 1) * np.log(size) > np.log(LARGEST):
        raise ValueError(f"scale={init.scale:g} overflows at depth={net.depth}: use a smaller one")
    times = schedule(request, epochs)

    outputs, travel, step = _solve(request, size, times)
    _warn_if_rough(net, size, travel, step)
    seen, unseen = np.split(outputs, [data.examples], axis=2)
    return Trajectory(
        epochs=times,
        loss=loss(seen, data.targets),
        outputs=seen,
        test_loss=loss(unseen, test.targets) if test else None,
        test_outputs=unseen if test else None,
        settings=request.settings("relu.predict"),
    )


def _solve(request: Request, size: float, times: IntArray) -> tuple[FloatArray, float, float]:
    """The outputs ``[run, time, example, output]``, on the training and then the test examples.

    Also the furthest that the weights move, by the last epoch, for the sake of any one output,
    and the largest step ε μ / P that any pattern takes.
    """
    data, depth = request.data, request.net.depth
    sets = [data, request.test] if request.test else [data]
    inputs = np.vstack([part.inputs for part in sets])
    weights = request.initial_weights()
    first = np.hstack([forward(request.modules, weights, s.inputs, s.widths[1])[0] for s in sets])
    errors = data.targets - first[:, : data.examples]

    outputs, travel, step = np.repeat(first[:, None], len(times), axis=1), 0.0, 0.0
    for modules, columns in by_writers(request.modules).items():
        reads = (inputs[:, as_index(module.inputs)] for module in modules)
        kernels = (tangent_kernel(read, read[: data.examples], depth) for read in reads)
        kernel = size ** (depth - 1) * reduce(np.add, kernels)
        eigenvalues, patterns = _learnable(kernel[: data.examples])
        require_stable(eigenvalues.max(initial=0) / data.examples, request.learning_rate)
        steps = request.learning_rate * eigenvalues / data.examples
        learned = _fraction_learned(steps, times)
        # How much of each pattern has been added to the outputs: [run, time, pattern, output]
        amounts = learned[:, :, None] * (patterns.T @ errors[..., columns])[:, None]
        # On the training examples, kernel @ patterns / eigenvalues is the patterns themselves.
        outputs[..., columns] += kernel @ patterns / eigenvalues @ amounts
        # A pattern costs its squared amount over its eigenvalue, in squared change of the weights.
        costs = np.sum(amounts[:, -1] ** 2 / eigenvalues[:, None], axis=1)
        travel, step = max(travel, np.sqrt(costs.max())), steps.max(initial=step)
    return outputs, travel, step


def _learnable(kernel: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The eigenvalues that are not zero to round-off, and their patterns ``[example, pattern]``."""
    eigenvalues, patterns = np.linalg.eigh(kernel)
    above_zero = eigenvalues > len(kernel) * np.finfo(float).eps * eigenvalues[-1]
    return eigenvalues[above_zero], patterns[:, above_zero]


def _fraction_learned(steps: FloatArray, times: IntArray) -> FloatArray:
    """1 − (1 − step)^t, as ``[time, pattern]``."""
    learned = 1 - (1 - steps) ** times[:, None]
    slow = steps < 0.5  # a very small step would be rounded away in 1 − step
    learned[:, slow] = -np.expm1(times[:, None] * np.log1p(-steps[slow]))
    return np.asarray(learned)


def _warn_if_rough(net: Network, size: float, travel: float, step: float) -> None:
    """The limit needs many units, weights that hardly move, and steps that settle.

    A step s above 1 overshoots, which magnifies an error in the kernel s/(2 − s) times. The
    outputs are then off by a fifth once that reaches √H/4. The kernel also drifts as the network
    learns, so no width is trusted beyond nine tenths of the stable rate.
    """
    if net.depth == 1:  # there are no gates, and the theory is exact
        return
    if travel > np.sqrt(size):  # the length of the weights into one output
        doubt = (
            f"at the initial size hidden·scale² = {size:.3g}, the weights must move by "
            f"{travel / np.sqrt(size):.3g} times their length, so the kernel will not stay fixed: "
            "use a larger scale or smaller targets"
        )
    elif net.hidden < _NARROW:
        doubt = f"hidden={net.hidden} is too few units to average the kernel: use {_NARROW} or more"
    elif step > (2 - step) * min(np.sqrt(net.hidden) / 4, 9):
        doubt = (
            f"learning_rate is {step / 2:.0%} of the largest stable one, where a small error in "
            "the kernel makes a large one in the outputs: halve it"
        )
    else:
        return
    warn(f"the prediction is rough, because {doubt}")
