"""How every seed is trained, and whether that suits a network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from systematicity._guards.arguments import choice, instance, integer
from systematicity._runs.packer import reachable
from systematicity._torch.models import Learner, require_shape
from systematicity.problem.datasets import Dataset

Loss = Callable[[Tensor, Tensor], Tensor]
Settings = dict[str, str | int | float]

CONSTANTS = {"learning_rate": "lr", "weight_decay": "weight_decay", "momentum": "momentum"}


def squared(outputs: Tensor, targets: Tensor) -> Tensor:
    """Half the squared error, summed over outputs and averaged over examples."""
    return mse_loss(outputs, targets, reduction="sum") / (2 * len(targets))


LOSSES: dict[str, Loss] = {"squared": squared, "cross_entropy": cross_entropy}


@dataclass(frozen=True)
class Recipe:
    """How every seed is trained."""

    optimizer: Callable[[list[nn.Parameter]], Optimizer]
    loss: Loss
    minibatch: int | None
    scheduler: Callable[[Optimizer], LRScheduler] | None = None

    def __post_init__(self) -> None:
        if not callable(self.optimizer):
            raise TypeError(
                "optimizer must be a function, such as partial(torch.optim.Adam, lr=1e-3)"
            )
        if not (self.scheduler is None or callable(self.scheduler)):
            raise TypeError("scheduler must be a function, such as partial(StepLR, step_size=10)")
        if self.minibatch is not None:
            object.__setattr__(self, "minibatch", integer("minibatch", self.minibatch, 1))

    def require_own_loss(self, learners: Sequence[Learner]) -> None:
        """Refuse a loss that reads the caller's network, since it would never see the copy."""
        named = {id(x) for x in reachable(self.loss) if isinstance(x, nn.Module | nn.Parameter)}
        if any(named & learner.origins for learner in learners):
            raise ValueError(
                "loss reads your network, but each seed trains its own copy: penalize the weights "
                "that optimizer is given, or return what the loss needs among the outputs"
            )

    def optimizer_for(self, network: nn.Module) -> Optimizer:
        """A new optimizer, which changes this network and nothing else."""
        optimizer = instance("optimizer(…)", self.optimizer([*network.parameters()]), Optimizer)
        groups = optimizer.param_groups
        if not {weight for group in groups for weight in group["params"]} <= {
            *network.parameters()
        }:
            raise ValueError(
                "optimizer must use the list of parameters that it is given, and no others: "
                "each seed trains its own copy of the network"
            )
        if "initial_lr" in groups[0]:
            raise ValueError(
                "a scheduler that is made inside optimizer would never be stepped: give it as "
                "scheduler=partial(StepLR, step_size=10), say"
            )
        return optimizer

    def loss_of_ignorance(self, network: nn.Module, outputs: Tensor, targets: Tensor) -> float:
        """How large a loss may be without harm, given the first outputs, which may be right."""
        # A loss of one's own may want more outputs than there are columns of targets.
        width = (
            targets.shape[1] if self.loss in LOSSES.values() else outputs.numel() // len(targets)
        )
        require_shape(network, outputs, (len(targets), width), "[example, output]")
        first = instance("loss(outputs, targets)", self.loss(outputs, targets), Tensor)
        if first.numel() != 1:
            raise ValueError("loss must return one number, such as its mean over the examples")
        others = targets.roll(1, dims=0)
        wrong = self.loss(outputs, others).item()
        if first == wrong == 0 and not torch.equal(others, targets):
            raise ValueError(
                "loss is 0 for right and wrong answers alike, as a softmax of one logit makes it: "
                "for labels of 0 and 1, use loss=torch.nn.BCEWithLogitsLoss()"
            )
        return max(abs(first.item()), abs(wrong), squared(0 * targets, targets).item())


def accept_loss(loss: str | Loss, sets: Sequence[Dataset]) -> Loss:
    """The function itself, or the one of that name, if it suits the targets."""
    if isinstance(loss, type):
        raise TypeError(f"loss is the class {loss.__name__}: give {loss.__name__}() instead")
    loss = loss if callable(loss) else LOSSES[choice("loss", loss, LOSSES)]
    if loss is cross_entropy or isinstance(loss, nn.CrossEntropyLoss):
        for targets in (part.targets for part in sets):
            # The margin lets through probabilities that were rounded to half precision.
            sums_to_one = np.allclose(targets.sum(axis=1), 1, atol=0.01)
            if targets.shape[1] == 1 or targets.min() < 0 or not sums_to_one:
                raise ValueError(
                    "cross-entropy needs one-hot targets: a column for each class, with rows that "
                    "are not negative and sum to 1. For labels of 0 and 1, one or several to a "
                    "row, use loss=torch.nn.BCEWithLogitsLoss()"
                )
    return loss


def settings_of(optimizer: Optimizer) -> Settings:
    """Its constants, which a lambda would hide. One that has no single value is NaN."""
    settings: Settings = {"optimizer": " ".join(repr(optimizer).split())}
    for name, key in CONSTANTS.items():
        values = {float(group.get(key) or 0) for group in optimizer.param_groups if key in group}
        settings[name] = values.pop() if len(values) == 1 else math.nan
    return settings
