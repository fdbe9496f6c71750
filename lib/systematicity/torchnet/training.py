"""The door of ``torchnet``: one run for each seed, gathered into a result."""

from collections.abc import Callable, Iterable

import numpy as np
from torch import nn
from torch.optim import Optimizer

from systematicity._guards.arguments import choice, integer, integers, recorded
from systematicity._guards.arrays import FloatArray
from systematicity._runs.progress import progress
from systematicity._torch.models import build_each
from systematicity.problem.datasets import Dataset
from systematicity.problem.requests import accept_test
from systematicity.torchnet.descent import LOSSES, Loss, Recipe, Record, learn
from systematicity.torchnet.results import Run


def train(
    make_model: Callable[[], nn.Module],
    data: Dataset,
    *,
    optimizer: Callable[[list[nn.Parameter]], Optimizer],
    epochs: int | Iterable[int],
    seeds: Iterable[int] = (0,),
    minibatch: int | None = None,
    test: Dataset | None = None,
    loss: str | Loss = "squared",
) -> Run:
    """Train a new torch network for each seed, and record its outputs and its loss.

    With linear layers that have no biases, and plain ``torch.optim.SGD``, this is ``linear.train``
    from the same weights. Records are made in evaluation mode, so with no dropout.

    Parameters
    ----------
    make_model
        A class or function that makes a new ``torch.nn.Module``. It is called with no arguments,
        once for each seed. The module maps ``[example, input]`` to ``[example, output]``.
    data
        The examples to learn from. They are cast to the type of the module's weights.
    optimizer
        A function from a list of parameters to their optimizer, such as
        ``functools.partial(torch.optim.Adam, lr=1e-3)``.
    epochs
        A count, which records epochs 0 … count, or an increasing sequence of the epochs to record.
        An epoch is one pass through the examples.
    seeds
        Each fixes one run's first weights, minibatches and dropout. Torch's own generator is left
        as it was.
    minibatch
        Examples in each step. They are shuffled for each epoch, whose last step takes those that
        are left. By default, each step uses them all.
    test
        Other examples, on which the outputs and the loss are recorded too.
    loss
        ``"squared"`` is ‖Y − Ŷ‖² / (2P), as everywhere in the book. ``"cross_entropy"`` takes the
        outputs as logits, and needs one-hot targets or probabilities. A function
        ``loss(outputs, targets)`` should return its mean over the examples.

    Returns
    -------
    Run
        The outputs and the loss at each recorded epoch, and the trained networks.

    Raises
    ------
    Diverged
        If the loss of any seed overflows, or ends a thousand times higher than it began.

    Examples
    --------
    A line that misses the origin, which needs a bias:

    >>> from functools import partial
    >>> import torch
    >>> from systematicity import linear, torchnet
    >>> data, new = linear.Dataset([0, 1, 2], [1, 3, 5]), linear.Dataset([3], [7])
    >>> model, adam = partial(torch.nn.Linear, 1, 1), partial(torch.optim.Adam, lr=0.1)
    >>> run = torchnet.train(model, data, optimizer=adam, epochs=[0, 300], seeds=[0, 1], test=new)
    >>> run.test_outputs[:, -1, 0, 0].round(2)
    array([7., 7.])
    """
    test = accept_test(data, test)
    sets = [data] if test is None else [data, test]
    if not callable(optimizer):
        raise TypeError("optimizer must be a function, such as partial(torch.optim.Adam, lr=1e-3)")
    size = data.examples if minibatch is None else integer("minibatch", minibatch, 1)
    recipe, seeds = Recipe(optimizer, _accept_loss(loss, sets), size), integers("seeds", seeds)
    floats = 2 * len(seeds) * sum(part.targets.size + 1 for part in sets)
    times = recorded(epochs, floats)
    learners = build_each(
        make_model, seeds, copies=2, other_bytes=0, way_out="use fewer seeds or a smaller model"
    )

    records = []  # [run][time][set]
    for learner in progress(learners, "seeds"):
        history, stepper = learn(learner, recipe, sets, times)
        records.append(history)
    losses, outputs = _gather(records, 0)
    test_losses, test_outputs = (None, None) if test is None else _gather(records, 1)
    networks = tuple(learner.network for learner in learners)
    settings: dict[str, str | int | float] = {
        "method": "torchnet.train",
        "model": repr(networks[0]),
        "data": repr(data),
        "optimizer": " ".join(repr(stepper).split()),  # its constants, which a lambda would hide
        "loss_function": str(getattr(loss, "__name__", loss)),
        "minibatch": size,
    }
    return Run(seeds, times, losses, outputs, test_losses, test_outputs, networks, settings)


def _gather(records: list[list[list[Record]]], which: int) -> tuple[FloatArray, FloatArray]:
    """The losses and the outputs on one set, as arrays that begin ``[run, time]``."""
    losses = np.array([[at_time[which].loss for at_time in run] for run in records])
    return losses, np.array([[at_time[which].outputs for at_time in run] for run in records])


def _accept_loss(loss: str | Loss, sets: list[Dataset]) -> Loss:
    if isinstance(loss, type):
        raise TypeError(f"loss is the class {loss.__name__}: give {loss.__name__}() instead")
    if callable(loss):
        return loss
    if choice("loss", loss, LOSSES) == "cross_entropy":
        for targets in (part.targets for part in sets):
            # The margin lets through probabilities that were rounded to half precision.
            sums_to_one = np.allclose(targets.sum(axis=1), 1, atol=0.01)
            if targets.shape[1] == 1 or targets.min() < 0 or not sums_to_one:
                raise ValueError(
                    'loss="cross_entropy" needs one-hot targets: a column for each class, with '
                    "rows that are not negative and sum to 1. For several labels in one row, use "
                    "loss=torch.nn.BCEWithLogitsLoss()"
                )
    return LOSSES[loss]
