"""What ``torchnet``, ``tensor`` and ``scan`` ask of a user's torch model."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from systematicity._guards.arguments import instance, integer
from systematicity._guards.memory import require_memory
from systematicity._runs import generators
from systematicity._runs.progress import progress
from systematicity._runs.sweep import sweep
from systematicity._torch.copies import own_copy

Model = Callable[[], nn.Module]

_TURN = threading.RLock()  # threads share the global generators


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers draw from the global generators: seed them, and put them back afterwards."""
    with _TURN, generators.borrowed():
        generators.seed(seed)
        yield


@dataclass(frozen=True)
class Learner:
    """A run's own network, its seed, and the states in which making it left the generators."""

    network: nn.Module
    seed: int
    random: Mapping[str, Any] = field(repr=False)
    #: The ids of the modules and weights that it is a copy of
    origins: frozenset[int] = field(repr=False)

    @contextmanager
    def training(self) -> Iterator[None]:
        """Turn gradients on, and go on with the seed's random numbers, which dropout needs."""
        with seeded(self.seed), torch.enable_grad():
            generators.restore(self.random)
            yield


def build(model: Model, seed: int) -> Learner:
    """Call ``model`` once under ``seed``, and copy what it returns, which may be the caller's."""
    if isinstance(model, nn.Module) or not callable(model):
        raise TypeError(
            "the model must be given as a class or function that returns a network, "
            f"not an instance of {type(model).__name__}: use lambda: network"
        )
    with seeded(integer("each seed", seed, 0, generators.SEEDS - 1)):
        original = instance("model()", model(), nn.Module)
        network = own_copy(original)
        if not any(weight.requires_grad for weight in network.parameters()):
            raise ValueError(f"{type(network).__name__} has no trainable parameters")
        origins = frozenset(map(id, [*original.modules(), *original.parameters()]))
        return Learner(_ready_to_train(network), seed, generators.states(), origins)


def _ready_to_train(network: nn.Module) -> nn.Module:
    """Put a network in training mode, but for the parts that were set apart in evaluation mode.

    If the whole of it is in evaluation mode, as any trained one is, those are its frozen parts.
    """
    resting = [part for part in network.modules() if not part.training]
    if not network.training:
        frozen = (
            part for part in resting if {w.requires_grad for w in part.parameters()} == {False}
        )
        resting = [inner for part in frozen for inner in part.modules()]
    network.train()
    for part in resting:
        part.training = False
    return network


def build_each(
    model: Model, seeds: Sequence[int], *, copies: int, other_bytes: int, way_out: str
) -> list[Learner]:
    """A separate network for each seed, if ``copies`` of each fit in memory with the rest."""
    first = build(model, seeds[0])
    weights = sum(value.nbytes for value in state_of(first.network).values() if not is_lazy(value))
    require_memory(len(seeds) * copies * weights + other_bytes, "This training", way_out)
    return [first, *(build(model, seed) for seed in seeds[1:])]


def train_each(job: Callable[[Any], Any], runs: Sequence[Any], on: Executor | None) -> list[Any]:
    """A sweep seeds the generators without waiting for its turn, so only an executor gets one."""
    return (
        [job(run) for run in progress(runs, "runs")]
        if on is None
        else sweep(job, runs, executor=on)
    )


def require_variety(learners: Sequence[Learner], rehearse: Callable[[Learner], Any]) -> None:
    """Refuse full-batch runs that start alike, if a rehearsal of two shows no chance in them."""
    first, *others = (state_of(learner.network) for learner in learners)
    if not others or any(map(is_lazy, first.values())):
        return
    if all(
        len(s) == len(first) and all(map(torch.equal, s.values(), first.values())) for s in others
    ):
        one, other = (rehearse(replace(x, network=own_copy(x.network))) for x in learners[:2])
        if (one == other).all():
            raise ValueError(
                f"all {len(learners)} seeds would be one run, since they start from the same "
                "weights and nothing in training is random: make the layers inside the model's "
                "call, with no seed of its own, or use minibatches, or ask for one run"
            )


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
