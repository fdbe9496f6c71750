"""Networks in training: many of one architecture as one stack, or any single one by itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

from systematicity._runs.packer import tensor_hooks
from systematicity._torch.models import state_of

State = dict[str, Tensor]
Weights = dict[str, NDArray[Any]]

_WEIGHTS = ("_parameters", "_buffers", "_modules")
ADAM_DECAYS, ADAM_EPSILON = (0.9, 0.999), 1e-8  # the defaults of torch.optim.Adam


def stackable(networks: Sequence[nn.Module]) -> bool:
    """Whether a stack is known to train these networks as each would train alone.

    A stack has each network's parameters and buffers, but runs only the first one's code. So each
    part must be a layer of torch's, or of a class that itself says ``stackable = True``, and it
    must be as that class made it.
    """
    for network in networks:
        for part in network.modules():
            kind, added = type(part), [v for k, v in vars(part).items() if k.endswith("_hooks")]
            known = kind.__module__.startswith("torch.nn.modules.") or vars(kind).get("stackable")
            if not known or any(added) or "forward" in vars(part):
                return False
        if any(map(tensor_hooks, network.parameters())):
            return False
    return len({repr(_outline(network)) for network in networks}) == 1


def _outline(network: nn.Module) -> list[object]:
    """All but the numbers in the parameters and buffers."""
    plain = [
        {k: v for k, v in vars(part).items() if k not in _WEIGHTS} for part in network.modules()
    ]
    shapes = [(value.shape, value.requires_grad) for value in state_of(network).values()]
    return [[type(part) for part in network.modules()], plain, shapes]


class Alone:
    """One network, trained in the ordinary way. It has the methods of a :class:`Stack`."""

    def __init__(self, network: nn.Module) -> None:
        self.template = network
        self.optimizer: torch.optim.Optimizer | None = None

    def __call__(self, words: Tensor, questions: Tensor) -> Tensor:
        outputs: Tensor = self.template(words[0], questions[0])
        return outputs[None]

    def descend(self, loss: Tensor, learning_rate: float, optimizer: str) -> None:
        if self.optimizer is None:
            kind = torch.optim.Adam if optimizer == "adam" else torch.optim.SGD
            self.optimizer = kind(self.template.parameters(), lr=learning_rate, foreach=True)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def weights(self, row: int) -> Weights:
        return {name: v.numpy(force=True).copy() for name, v in state_of(self.template).items()}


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

        if len(words) == 1:  # the last one that is left is quicker without vmap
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
