"""The ordinary training loop for one network, with records."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import ReduceLROnPlateau

from systematicity._guards.arguments import instance
from systematicity._guards.arrays import FloatArray, IntArray
from systematicity._guards.divergence import Diverged, require_descent
from systematicity._guards.warnings import warn
from systematicity._runs import generators
from systematicity._runs.progress import progress
from systematicity._torch.models import Learner, evaluating, precision
from systematicity.problem.datasets import Dataset
from systematicity.torchnet.recipes import Loss, Recipe, Settings, settings_of

AT_ONCE = 1024  # examples that a network answers together, if no minibatch says how many


@dataclass(frozen=True)
class Record:
    """A network's loss and outputs on one set of examples, at one epoch."""

    loss: float
    outputs: FloatArray


def learn(
    learner: Learner, recipe: Recipe, sets: Sequence[Dataset], times: IntArray
) -> tuple[list[list[Record]], Settings]:
    """Train on the first of ``sets``. Return the records ``[time][set]``, and the settings."""
    network, wanted = learner.network, set(times.tolist())
    examples = [(as_tensor(s.inputs, network), as_tensor(s.targets, network)) for s in sets]
    inputs, targets = examples[0]
    shuffler = np.random.default_rng(learner.seed)  # its own, so all models meet the same order
    size = recipe.minibatch or max(len(inputs), AT_ONCE)

    def record() -> list[Record]:
        with generators.borrowed():  # looking must not change the noise that training meets
            return [_record(network, recipe.loss, *part, size) for part in examples]

    with learner.training(), _blaming(learner.seed):
        first = answer(network, inputs, size)  # a lazy layer makes its weights here
        optimizer = recipe.optimizer_for(network)
        reference = recipe.loss_of_ignorance(network, first, targets)
        settings = settings_of(optimizer)
        scheduler = recipe.scheduler and recipe.scheduler(optimizer)
        records = {0: record()} if 0 in wanted else {}
        for epoch in progress(range(1, max(wanted) + 1), f"seed {learner.seed}"):
            batches = _minibatches(inputs, targets, size, shuffler)
            steps = [(_step(network, optimizer, recipe.loss, x, y), len(x)) for x, y in batches]
            if epoch == 1:  # dropout or BatchNorm may start it higher than in evaluation
                reference = max(reference, abs(steps[0][0]))
            loss = sum(before * count for before, count in steps) / len(inputs)
            require_descent(loss, reference, None)
            if isinstance(scheduler, ReduceLROnPlateau):
                scheduler.step(loss)
            elif scheduler:
                scheduler.step()
            if epoch in wanted:
                records[epoch] = record()
        end = records[max(wanted)][0].loss
        require_descent(end, reference, None)
    if end > 2 * reference:  # with noise, momentum or BatchNorm, this need not be divergence
        warn(f"seed {learner.seed} may be diverging: its loss rose to {end:.3g}")
    settings |= {"model": repr(network.eval()), "minibatch": recipe.minibatch or len(inputs)}
    settings["scheduler"] = type(scheduler).__name__ if scheduler else "none"
    return [records[epoch] for epoch in times.tolist()], settings


@contextmanager
def _blaming(seed: int) -> Iterator[None]:
    try:
        yield
    except Diverged as error:
        raise Diverged(f"for seed {seed}, {error}") from None


def rehearse(recipe: Recipe, data: Dataset, learner: Learner) -> FloatArray:
    """The outputs after one epoch."""
    [[record]], _ = learn(learner, recipe, [data], np.array([1]))
    return record.outputs


def answer(network: nn.Module, inputs: Tensor, size: int) -> Tensor:
    """The outputs in evaluation mode, at most ``size`` at a time."""
    with evaluating(network):
        pieces = inputs.tensor_split(math.ceil(len(inputs) / size))
        parts = [network(piece.clone()) for piece in pieces]  # a layer may overwrite its input
    return torch.cat([instance("the model's output", part, Tensor) for part in parts])


def as_tensor(values: FloatArray, network: nn.Module) -> Tensor:
    """Of the type of the network's weights, and on their device."""
    return torch.tensor(values, dtype=precision(network), device=next(network.parameters()).device)


def _minibatches(
    inputs: Tensor, targets: Tensor, size: int, shuffler: np.random.Generator
) -> Iterable[tuple[Tensor, Tensor]]:
    """One epoch's inputs and targets, step by step. A layer may overwrite its input, so copy."""
    if size >= len(inputs):
        return [(inputs.clone(), targets)]
    order = torch.from_numpy(shuffler.permutation(len(inputs)))
    return ((inputs[rows], targets[rows]) for rows in order.split(size))


def _step(
    network: nn.Module, optimizer: Optimizer, loss: Loss, inputs: Tensor, targets: Tensor
) -> float:
    """Update the weights once, and return the loss that they had."""

    def find_gradient() -> Any:
        optimizer.zero_grad()
        error = loss(network(inputs), targets)
        error.backward()
        return error.detach()

    try:
        before: float = find_gradient().item()
    except ValueError as error:
        if len(inputs) > 1:
            raise
        way_out = "choose a minibatch that leaves at least two examples for every step"
        raise ValueError(f"a step on one example failed ({error}): {way_out}") from error
    try:
        optimizer.step()
    except Exception:  # L-BFGS and SAM try other points, and nothing but an error tells us so
        optimizer.step(find_gradient)
    return before


def _record(network: nn.Module, loss: Loss, inputs: Tensor, targets: Tensor, size: int) -> Record:
    """How the network does now on one set of examples."""
    outputs = answer(network, inputs, size)
    return Record(loss(outputs, targets).item(), outputs.double().numpy(force=True))
