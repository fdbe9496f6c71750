"""Many networks of one architecture, run and updated as one."""

from collections.abc import Sequence
from pickle import PicklingError
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

State = dict[str, Tensor]
Weights = dict[str, NDArray[Any]]

ADAM_DECAYS, ADAM_EPSILON = (0.9, 0.999), 1e-8  # the defaults of torch.optim.Adam
_OF_EVERY_MODULE = frozenset(vars(nn.Module()))


def alike(networks: Sequence[nn.Module]) -> bool:
    """Whether networks differ only in parameters and buffers, which are all that a stack keeps."""
    first = _attributes(networks[0])
    return all(_attributes(network) == first for network in networks[1:])


def _attributes(network: nn.Module) -> list[object]:
    found: list[object] = []
    for part in network.modules():
        found.append(type(part).__qualname__)
        found.extend(_digest(v) for name, v in vars(part).items() if name not in _OF_EVERY_MODULE)
    return found


def _digest(value: object) -> object:
    """Something that ``==`` can compare, even for a tensor or a function."""
    if isinstance(value, int | float | str | None):
        return value
    from systematicity._runs.fingerprint import fingerprint  # joblib is slow to import

    try:
        return fingerprint(value, job=None)
    except (TypeError, PicklingError):
        return id(value)


class Stack:
    """Networks whose weights are stacked along a leading axis, one row each.

    Each row is still a network of its own, with its own data. Stacking only lets one call of
    torch serve them all, and at these sizes the calls cost far more than the arithmetic.
    """

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        self.template = networks[0]
        every_name = list(self.template.named_parameters(remove_duplicate=False))
        self.tied = len(every_name) > len(list(self.template.parameters()))  # slow to support
        parameters, buffers = stack_module_state(networks)
        self.state = parameters | buffers
        self.moments: dict[str, Tensor] = {}  # Adam's means of each gradient and of its square
        self.updates = 0

    def __call__(self, words: Tensor, questions: Tensor) -> Tensor:
        """The outputs of each network, for its own row of ``words`` and ``questions``."""

        def forward(state: State, *inputs: Tensor) -> tuple[Tensor, State]:
            after = dict(state)  # here torch leaves any buffer that the network assigns
            outputs = functional_call(self.template, after, inputs, tie_weights=self.tied)
            return outputs, {name: new for name, new in after.items() if new is not state[name]}

        if len(words) == 1:  # no vmap, so that layers which it does not support still run
            state = {name: value[0] for name, value in self.state.items()}
            outputs, assigned = forward(state, words[0], questions[0])
            outputs, assigned = outputs[None], {name: new[None] for name, new in assigned.items()}
        else:
            outputs, assigned = vmap(forward)(self.state, words, questions)
        self.state |= {name: new.detach().contiguous() for name, new in assigned.items()}
        return outputs

    def descend(self, loss: Tensor, learning_rate: float, optimizer: str) -> None:
        """One step for every network. ``loss`` is the sum of their own losses.

        Both optimizers treat each weight separately, so no network affects another.
        """
        weights = {name: value for name, value in self.state.items() if value.requires_grad}
        gradients = torch.autograd.grad(loss, list(weights.values()), materialize_grads=True)
        self.updates += 1
        with torch.no_grad():
            for (name, weight), gradient in zip(weights.items(), gradients, strict=True):
                direction = self._adam(name, gradient) if optimizer == "adam" else gradient
                weight.sub_(direction, alpha=learning_rate)

    def _adam(self, name: str, gradient: Tensor) -> Tensor:
        """Adam's direction. Unlike those of torch's optimizer, these moments can lose rows."""
        if name not in self.moments:
            self.moments[name] = torch.zeros_like(torch.stack([gradient, gradient]))
        (mean, square), (first, second) = self.moments[name], ADAM_DECAYS
        mean.lerp_(gradient, 1 - first)
        square.lerp_(gradient.square(), 1 - second)
        # Both means start from zero, so the early ones are scaled up.
        size = (square / (1 - second**self.updates)).sqrt()
        direction: Tensor = mean / (1 - first**self.updates) / (size + ADAM_EPSILON)
        return direction

    def keep(self, rows: Tensor) -> None:
        """Drop every network but ``rows``."""
        for name, value in self.state.items():
            self.state[name] = value.detach()[rows].requires_grad_(value.requires_grad)
        self.moments = {name: value[:, rows] for name, value in self.moments.items()}

    def weights(self, row: int) -> Weights:
        """A copy of one network's weights. Arrays, unlike tensors, cross processes cheaply."""
        return {name: value.numpy(force=True)[row].copy() for name, value in self.state.items()}

    def load(self, weights: Sequence[Weights]) -> None:
        """Hold these networks instead, for evaluation only."""
        for name in self.state:
            self.state[name] = torch.from_numpy(np.stack([row[name] for row in weights]))
