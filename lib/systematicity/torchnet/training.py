"""The door of ``torchnet``: one run for each seed, gathered into a result."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from systematicity._guards.arguments import integers, recorded
from systematicity._guards.arrays import FloatArray
from systematicity._runs.progress import progress
from systematicity._torch.models import build_each, require_variety
from systematicity.problem.datasets import Dataset, columns_of
from systematicity.problem.requests import accept_test
from systematicity.torchnet.descent import Record, learn, rehearse
from systematicity.torchnet.recipes import Loss, Recipe, accept_loss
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
    scheduler: Callable[[Optimizer], LRScheduler] | None = None,
) -> Run:
    """Train a torch network for each seed, and record its outputs and its loss.

    With linear layers that have no biases, and plain ``torch.optim.SGD``, this is ``linear.train``
    from the same weights. Records are made in evaluation mode, so with no dropout.

    Parameters
    ----------
    make_model
        A class or function that returns a ``torch.nn.Module`` from ``[example, input]`` to
        ``[example, output]``. Each seed calls it once, and trains its own copy of the result, so
        ``lambda: run.networks[0]`` goes on from an earlier run and leaves it whole. A part that
        you put in evaluation mode stays so. If the whole network is, its frozen parts stay so.
    data
        The examples to learn from. They are cast to the type of the module's weights.
    optimizer
        A function from a list of parameters to their optimizer, such as
        ``functools.partial(torch.optim.Adam, lr=1e-3)``.
    epochs
        A count, which records epochs 0 … count, or an increasing sequence of the epochs to record.
        An epoch is one pass through the examples.
    seeds
        Each fixes one run's first weights, minibatches and dropout, through the global generators
        of torch, NumPy and Python, which are put back afterwards. Seeds that would all give one
        run are refused.
    minibatch
        Examples in each step. They are shuffled for each epoch, whose last step takes those that
        are left. By default, each step uses them all. Records take as many at a time.
    test
        Other examples, on which the outputs and the loss are recorded too.
    loss
        ``"squared"`` is ‖Y − Ŷ‖² / (2P), as everywhere in the book. ``"cross_entropy"`` takes the
        outputs as logits, and needs one-hot targets or probabilities. A function
        ``loss(outputs, targets)`` should return its mean over the examples.
    scheduler
        A function from the optimizer to its scheduler, which takes a step after each epoch, such
        as ``functools.partial(torch.optim.lr_scheduler.StepLR, step_size=10)``.

    Returns
    -------
    Run
        The outputs and the loss at each recorded epoch, and the trained networks.

    Raises
    ------
    Diverged
        If the loss of any seed overflows, or in any epoch is a thousand times that of a network
        that knows nothing.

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
    recipe = Recipe(optimizer, accept_loss(loss, sets), minibatch, scheduler)
    seeds = integers("seeds", seeds)
    floats = 2 * len(seeds) * sum(part.targets.size + 1 for part in sets)
    times = recorded(epochs, floats)
    learners = build_each(
        make_model, seeds, copies=2, other_bytes=0, way_out="use fewer seeds or a smaller model"
    )
    recipe.require_own_loss(learners)
    if (minibatch or data.examples) >= data.examples:
        require_variety(learners, partial(rehearse, recipe, data))

    records = []  # [run][time][set]
    for learner in progress(learners, "seeds"):
        history, settings = learn(learner, recipe, sets, times)
        records.append(history)
    losses, outputs = _gather(records, 0)
    test_losses, test_outputs = (None, None) if test is None else _gather(records, 1)
    networks = tuple(learner.network for learner in learners)
    settings |= {"method": "torchnet.train", "data": repr(data)}
    settings["loss_function"] = str(getattr(loss, "__name__", loss))
    results = losses, outputs, test_losses, test_outputs, networks, settings
    return Run(seeds, times, *results, _columns=columns_of(data))


def _gather(records: list[list[list[Record]]], which: int) -> tuple[FloatArray, FloatArray]:
    """The losses and the outputs on one set, as arrays that begin ``[run, time]``."""
    losses = np.array([[at_time[which].loss for at_time in run] for run in records])
    return losses, np.array([[at_time[which].outputs for at_time in run] for run in records])
