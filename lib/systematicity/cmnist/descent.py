"""The steps of stochastic gradient descent, on a CPU or a GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from systematicity.cmnist import spectra
from systematicity.cmnist.files import Arrays
from systematicity.cmnist.networks import Network
from systematicity.cmnist.task import HEAD_SIZES, Triples


class Descent:
    """A network in training, with its images and the velocity of each of its weights."""

    def __init__(self, network: Network, triples: Triples, device: torch.device) -> None:
        self.network, self.preset, self.device = network, network.preset, device
        self.images = torch.from_numpy(triples.images).to(device)
        self.targets = torch.from_numpy(triples.targets(self.preset.label_scale)).to(device)
        self.by_spectra = spectra.suits(network)
        if self.by_spectra:
            spectra.lay_out(network)
        self.weights: dict[str, Tensor] = dict(network.named_parameters())
        self.optimizer = torch.optim.SGD(
            network.parameters(), self.preset.learning_rate, self.preset.momentum
        )
        # The optimizer would make these in its first step, which is too late to restore them.
        self.velocities: dict[str, Tensor] = {}
        if self.preset.momentum:
            for name, weight in self.weights.items():
                self.velocities[name] = torch.zeros_like(weight)
                self.optimizer.state[weight]["momentum_buffer"] = self.velocities[name]
        self._recorded = self._record_step() if device.type == "cuda" else None

    def train_epoch(self, order: Tensor) -> None:
        """Take one step on each batch of the images, in this order."""
        step = self._spectral_step() if self.by_spectra else self._recorded or self._step
        for batch in order.to(self.device).split(self.preset.batch_size):
            step(batch)

    def state(self) -> tuple[Arrays, Arrays]:
        """The weights and the velocities. On a CPU they are views, which the next step changes."""
        return _arrays(self.weights), _arrays(self.velocities)

    def restore(self, weights: Arrays, velocities: Arrays) -> None:
        """Go back to a state. A run that has not begun has none, and nothing changes."""
        if weights:
            for tensors, arrays in (self.weights, weights), (self.velocities, velocities):
                for name, tensor in tensors.items():
                    tensor.data.copy_(torch.tensor(arrays[name]))

    def _find_gradients(self, batch: Tensor) -> None:
        outputs = self.network(self.images[batch])
        targets = self.targets[batch, : outputs.shape[1]]  # a network may lack the name head
        self.optimizer.zero_grad()
        ((outputs - targets).square().sum() / len(batch)).backward()

    def _step(self, batch: Tensor) -> None:
        self._find_gradients(batch)
        self.optimizer.step()

    def _spectral_step(self) -> Callable[[Tensor], None]:
        """The same step, with NumPy working in place on torch's weights and velocities."""
        stacks = spectra.stacks(self.network)
        images, targets = self.images.numpy(), self.targets.numpy()
        heads = np.split(targets, HEAD_SIZES[:1], axis=1) if len(stacks) > 1 else [targets]

        def rule(weight: Tensor, rows: Any, gradient: spectra.Array) -> spectra.Array:
            if self.preset.momentum:
                velocity = self.optimizer.state[weight]["momentum_buffer"].numpy().T
                gradient += self.preset.momentum * velocity[rows]
                velocity[rows] = gradient
            gradient *= self.preset.learning_rate
            return gradient

        @np.errstate(all="ignore")  # a run that overflows is reported as diverged
        def step(batch: Tensor) -> None:
            for stack, head in zip(stacks, heads, strict=True):
                wanted = head[batch.numpy(), : stack.readout.out_features]
                stack.descend(images[batch.numpy()], wanted, rule)

        return step

    def _record_step(self) -> Callable[[Tensor], None]:
        """A step is too small to keep a GPU busy. Recording it saves launching each kernel anew."""
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(self.device)
        slot = torch.arange(min(self.preset.batch_size, len(self.images)), device=self.device)
        torch.cuda.current_stream(self.device).synchronize()
        with torch.cuda.stream(stream):
            self._find_gradients(slot)  # loads the kernels, which the recording cannot do
            stream.synchronize()
            graph.capture_begin(capture_error_mode="thread_local")
            self._step(slot)
            graph.capture_end()

        def replay(batch: Tensor) -> None:
            if len(batch) < len(slot):  # the last batch of an epoch may be short
                return self._step(batch)
            slot.copy_(batch)
            graph.replay()

        return replay


def available_device(name: str | torch.device) -> torch.device:
    """The device of that name, once it has been seen to work."""
    try:
        probe = torch.ones(1, device=name)
        probe.item()
        return probe.device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device={name!r} is not available: choose 'cpu', or a GPU that torch finds, as 'cuda'"
        ) from error


@contextmanager
def repeatable() -> Iterator[None]:
    """By default cuDNN adds in an order that varies, and a resumed run would drift.

    ``cudnn.flags`` will not do here: it resets every flag that it is not given, such as TF32.
    """
    before, torch.backends.cudnn.deterministic = torch.backends.cudnn.deterministic, True
    try:
        yield
    finally:
        torch.backends.cudnn.deterministic = before


def _arrays(tensors: dict[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
