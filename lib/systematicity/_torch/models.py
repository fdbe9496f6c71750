"""What ``torchnet``, ``tensor`` and ``scan`` ask of a user's torch model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from systematicity._guards.arguments import instance, integer
from systematicity._guards.memory import require_memory
from systematicity._torch.seeds import seeded

Model = Callable[[], nn.Module]


@dataclass(frozen=True)
class Learner:
    """A new network, its seed, and the state in which making it left torch's generator."""

    network: nn.Module
    seed: int
    random: Tensor

    @contextmanager
    def training(self) -> Iterator[None]:
        """Turn gradients on, and go on with the seed's random numbers, which dropout needs."""
        with seeded(self.seed), torch.enable_grad():
            torch.set_rng_state(self.random)
            yield


def build(model: Model, seed: int) -> Learner:
    """Call ``model`` once, with torch's random numbers drawn from ``seed``."""
    if isinstance(model, nn.Module) or not callable(model):
        raise TypeError(
            "the model must be given as a class or function that makes a new network each time, "
            f"not an instance of {type(model).__name__}"
        )
    with seeded(integer("each seed", seed, 0, 2**32 - 1)):
        network = instance("model()", model(), nn.Module)
        if not any(weight.requires_grad for weight in network.parameters()):
            raise ValueError(f"{type(network).__name__} has no trainable parameters")
        return Learner(network, seed, torch.get_rng_state())


def build_each(
    model: Model, seeds: Sequence[int], *, copies: int, other_bytes: int, way_out: str
) -> list[Learner]:
    """A separate network for each seed, if ``copies`` of each fit in memory with the rest."""
    first = build(model, seeds[0])
    weights = sum(value.nbytes for value in state_of(first.network).values() if not is_lazy(value))
    require_memory(len(seeds) * copies * weights + other_bytes, "This training", way_out)
    learners = [first, *(build(model, seed) for seed in seeds[1:])]
    if share_weights([learner.network for learner in learners]):
        raise ValueError(
            "the model returns the same weights each time, so every seed would go on training one "
            "network: make its layers inside the call, or use lambda: copy.deepcopy(network)"
        )
    return learners


def share_weights(networks: Sequence[nn.Module]) -> bool:
    """Whether training one of these networks would change another."""
    trained = [[w for w in network.parameters() if w.requires_grad] for network in networks]
    places = [{id(w) if is_lazy(w) else w.data_ptr() or id(w) for w in own} for own in trained]
    return len(set().union(*places)) < sum(map(len, places))


def state_of(network: nn.Module) -> dict[str, Tensor]:
    """Every parameter and buffer, by name."""
    return dict(network.named_parameters()) | dict(network.named_buffers())


def precision(network: nn.Module) -> torch.dtype:
    """The type of a network's weights, which its inputs must have."""
    kinds = (value.dtype for value in state_of(network).values() if value.is_floating_point())
    return next(kinds, torch.float64)


def require_shape(network: nn.Module, outputs: Tensor, shape: Sequence[int], axes: str) -> Tensor:
    """A network's outputs, once they are known to be a tensor of this shape."""
    name = type(network).__name__
    if instance(f"the output of {name}", outputs, Tensor).shape != shape:
        raise ValueError(
            f"{name} returned shape {tuple(outputs.shape)}: it must be {tuple(shape)}, "
            f"which is {axes}"
        )
    return outputs


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Turn off gradients, noise and dropout for a while."""
    modes = {part: part.training for part in instance("network", network, nn.Module).modules()}
    network.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, mode in modes.items():
            part.training = mode
