"""The ordinary training loop for one network, with records."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss
from torch.optim import LBFGS, Optimizer

from systematicity._guards.arguments import instance
from systematicity._guards.arrays import FloatArray, IntArray
from systematicity._guards.divergence import Diverged
from systematicity._guards.warnings import warn
from systematicity._runs.progress import progress
from systematicity._torch.models import Learner, evaluating, precision, require_shape
from systematicity.problem.datasets import Dataset

Loss = Callable[[Tensor, Tensor], Tensor]

SUSPECT, BLOWN_UP = 2, 1000  # a last loss this many times the first is a warning, or an error
WAY_OUT = "use a smaller learning rate, smaller initial weights, or data on a smaller scale"


def squared(outputs: Tensor, targets: Tensor) -> Tensor:
    """Half the squared error, summed over outputs and averaged over examples."""
    return mse_loss(outputs, targets, reduction="sum") / (2 * len(targets))


LOSSES: dict[str, Loss] = {"squared": squared, "cross_entropy": cross_entropy}


@dataclass(frozen=True)
class Recipe:
    """How every seed is trained."""

    optimizer: Callable[[list[nn.Parameter]], Optimizer]
    loss: Loss
    minibatch: int


@dataclass(frozen=True)
class Record:
    """A network's loss and outputs on one set of examples, at one epoch."""

    loss: float
    outputs: FloatArray


def learn(
    learner: Learner, recipe: Recipe, sets: Sequence[Dataset], times: IntArray
) -> tuple[list[list[Record]], Optimizer]:
    """Train on the first of ``sets``. Return the records ``[time][set]``, and the optimizer."""
    network, wanted = learner.network.train(), set(times.tolist())
    examples = [_tensors(data, network) for data in sets]
    inputs, targets = examples[0]
    shuffler = np.random.default_rng(learner.seed)  # its own, so all models meet the same order

    with learner.training():
        records = {0: _record(network, recipe.loss, examples)}
        optimizer = instance("optimizer(…)", recipe.optimizer([*network.parameters()]), Optimizer)
        for epoch in progress(range(1, max(wanted) + 1), f"seed {learner.seed}"):
            for given, right in _minibatches(inputs, targets, recipe.minibatch, shuffler):
                if not math.isfinite(_step(network, optimizer, recipe.loss, given, right)):
                    raise Diverged(f"seed {learner.seed} diverged in epoch {epoch}: {WAY_OUT}")
            if epoch in wanted:
                records[epoch] = _record(network, recipe.loss, examples)
    network.eval()

    # A network that starts well trained may get a little worse, so compare with silence too.
    first, last = records[0][0], records[max(wanted)][0]
    silent = recipe.loss(targets.new_zeros(first.outputs.shape), targets).item()
    _require_descent(np.fmax(abs(first.loss), abs(silent)), last.loss, learner.seed)
    return [records[epoch] for epoch in times.tolist()], optimizer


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

    def find_gradient() -> float:
        optimizer.zero_grad()
        error = loss(network(inputs), targets)
        error.backward()
        return error.item()

    if isinstance(optimizer, LBFGS):  # it tries several points within one step
        return float(optimizer.step(find_gradient))
    before = find_gradient()
    optimizer.step()
    return before


def _record(
    network: nn.Module, loss: Loss, examples: Sequence[tuple[Tensor, Tensor]]
) -> list[Record]:
    """How the network does now on each set of examples."""
    records = []
    with evaluating(network):
        for inputs, targets in examples:
            outputs = instance("the model's output", network(inputs.clone()), Tensor)
            # A loss of one's own may want more outputs than there are columns of targets.
            width = targets.shape[1] if loss in LOSSES.values() else outputs.numel() // len(inputs)
            require_shape(network, outputs, (len(inputs), width), "[example, output]")
            error = instance("loss(outputs, targets)", loss(outputs, targets), Tensor)
            if error.numel() != 1:
                raise ValueError("loss must return one number, such as its mean over the examples")
            records.append(Record(error.item(), outputs.double().numpy(force=True).copy()))
    return records


def _tensors(data: Dataset, network: nn.Module) -> tuple[Tensor, Tensor]:
    kind, device = precision(network), next(network.parameters()).device
    inputs = torch.tensor(data.inputs, dtype=kind, device=device)
    return inputs, torch.tensor(data.targets, dtype=kind, device=device)


def _require_descent(reference: float, last: float, seed: int) -> None:
    message = f"the loss of seed {seed} rose from at most {reference:.3g} to {last:.3g}: {WAY_OUT}"
    if not math.isfinite(last) or last > BLOWN_UP * reference:
        raise Diverged(f"training diverged, as {message}")
    if last > SUSPECT * reference:
        warn(f"training may be diverging, as {message}")
