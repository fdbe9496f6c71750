"""A network's steps on a CPU, with each convolution done as a product of spectra.

A direct convolution costs a multiplication for every pixel of the kernel, and the paper's have up
to 243. Among waves it costs one complex product, whatever the kernel's size. Every transform here
is a product with a small matrix, which is quicker than an FFT at these sizes.

Activity is kept as ``[width, height, example, channel]``, and weights with torch's axes reversed.
Then nothing needs to be transposed between one product and the next.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import from_numpy, nn

from systematicity.cmnist.networks import Network
from systematicity.cmnist.presets import Preset

Array = NDArray[np.float32]
#: Given some rows of a weight and their gradient, it returns the step to subtract from them.
Rule = Callable[[nn.Parameter, Any, Array], Array]

LARGE = 25  # pixels in a kernel, from which the transforms cost less than they save
BLOCK = 66_000  # weights of the readout that stay in the processor's cache while they are used


def suits(network: Network) -> bool:
    """Whether a network is on the CPU, and all its kernels are large and of stride 1."""
    large = min(map(math.prod, network.preset.kernels)) >= LARGE
    return large and set(network.preset.strides) == {(1, 1)} and next(network.parameters()).is_cpu


class Waves:
    """The waves that fit an image, seen through a window at its corner.

    Each frequency comes in three phases, a third of a turn apart. That keeps all the arithmetic
    real, since Re(abc) = 4/3 Σ Re(aω) Re(bω) Re(cω) over the three cube roots ω of 1.
    """

    def __init__(self, window: tuple[int, int], image: tuple[int, int], *, inverse: bool = False):
        (self.height, self.width), (tall, wide) = window, image
        turn = -2j * np.pi if inverse else 2j * np.pi
        half = np.arange(wide // 2 + 1)[:, None]  # the other frequencies are their mirror images
        across = np.exp(turn * half * np.arange(self.width) / wide)
        if inverse:
            across *= np.where(2 * half % wide, 2, 1) * 4 / (3 * tall * wide)
        down = np.exp(turn * np.arange(tall)[:, None, None] * np.arange(self.height) / tall)
        down = down * np.exp(2j * np.pi * np.arange(3)[:, None] / 3)
        across = np.stack([across.real, across.imag], axis=1)
        down = np.concatenate([down.real, -down.imag], axis=2).reshape(3 * tall, -1)
        if tall == 1:  # one product can do the work of both
            across = down @ across
        self.across = across.reshape(-1, self.width).astype(np.float32)
        self.down = down.astype(np.float32) if tall > 1 else None

    def spectrum(self, maps: Array) -> Array:
        """From ``[width, height, a, b]`` to its overlap with each wave, ``[wave, a, b]``."""
        a, b = maps.shape[2:]
        partial = self.across @ maps.reshape(self.width, -1)
        if self.down is not None:
            partial = self.down @ partial.reshape(-1, 2 * self.height, a * b)
        return partial.reshape(-1, a, b)

    def maps(self, spectrum: Array) -> Array:
        """The sum of the waves with these amplitudes. It is the transpose of :meth:`spectrum`."""
        a, b = spectrum.shape[1:]
        if self.down is not None:
            spectrum = self.down.T @ spectrum.reshape(-1, len(self.down), a * b)
        total = self.across.T @ spectrum.reshape(len(self.across), -1)
        return total.reshape(self.width, self.height, a, b)


class Convolution:
    """One layer. It fits inside a circular convolution of its input's size, so none is padded."""

    def __init__(self, layer: nn.Conv2d, image: tuple[int, int], kernel: tuple[int, int]) -> None:
        self.layer = layer
        self.weight = _reversed(layer.weight).reshape(*kernel[::-1], -1, layer.out_channels)
        self.over_input, self.over_kernel = Waves(image, image, inverse=True), Waves(kernel, image)
        self.over_output = Waves((image[0] - kernel[0] + 1, image[1] - kernel[1] + 1), image)
        self.kernels = self.over_kernel.spectrum(self.weight)

    def forward(self, inputs: Array) -> Array:
        """The activity, after the ReLU."""
        self.inputs = self.over_input.spectrum(inputs)
        products = self.inputs @ self.kernels
        if self.layer.bias is not None:
            products[0] += _reversed(self.layer.bias)  # the first wave is 1 everywhere
        drive = self.over_output.maps(products)
        # NumPy compares with an array of zeros five times as fast as with one zero.
        self.activity = np.maximum(drive, np.zeros_like(drive[0]), out=drive)
        return drive

    def descend(self, slope: Array, rule: Rule, *, first: bool) -> Array:
        """Take a step, given the loss's slope at the activity. Return its slope at the inputs."""
        slope = slope.reshape(self.activity.shape)
        slope *= self.activity > 0
        slopes = self.over_output.spectrum(slope)
        if not first:
            slope = self.over_input.maps(slopes @ self.kernels.swapaxes(1, 2))
        _move(self.layer.weight, self.over_kernel.maps(self.inputs.swapaxes(1, 2) @ slopes), rule)
        _move(self.layer.bias, slopes[0].sum(axis=0), rule)
        self.kernels = self.over_kernel.spectrum(self.weight)
        return slope


class Stack:
    """One stack of a network, with its readout. To train it, call :func:`lay_out` first."""

    def __init__(self, stack: nn.Module, readout: Any, preset: Preset) -> None:
        layers = [layer for layer in stack.children() if isinstance(layer, nn.Conv2d)]
        images, kernels = preset.shapes, list(preset.kernels)
        # The image has one channel, so it is cheaper to treat a kernel's rows as its channels.
        images[0], kernels[0] = (1, images[0][1]), (1, kernels[0][1])
        self.layers = list(map(Convolution, layers, images, kernels))
        self.preset, self.readout, self.weight = preset, readout, _reversed(readout.weight)

    def respond(self, images: Array) -> tuple[list[Array], Array]:
        """Each layer's activity, and the outputs, for ``images[example, height, width]``."""
        rows = sliding_window_view(images.T, self.preset.kernels[0][0], axis=1)
        activity = [rows.reshape(len(rows), 1, -1, rows.shape[-1])]
        for layer, shape in zip(self.layers, self.preset.shapes[1:], strict=True):
            activity.append(layer.forward(activity[-1]).reshape(*shape[::-1], len(images), -1))
        self.features = activity[-1].transpose(3, 1, 0, 2).reshape(-1, len(images))
        # Most features fall silent in training, and without momentum their rows then stand still.
        used = np.flatnonzero(self.features.any(axis=1) | bool(self.preset.momentum))
        size = BLOCK // self.readout.out_features
        self.blocks = np.split(used, range(size, len(used), size))
        outputs = sum(self.features[rows].T @ self.weight[rows] for rows in self.blocks)
        bias = 0 if self.readout.bias is None else _reversed(self.readout.bias)
        return activity[1:], np.asarray(outputs + bias)

    def descend(self, images: Array, targets: Array, rule: Rule) -> None:
        """Take one step down the squared error, summed over outputs and averaged over images."""
        activity, outputs = self.respond(images)
        error: Array = (outputs - targets) * np.float32(2 / len(images))
        slope: Array = np.zeros_like(self.features)
        for rows in self.blocks:  # the readout's whole gradient would not fit in the cache
            block = self.weight[rows]
            slope[rows] = block @ error.T
            block -= rule(self.readout.weight, rows, self.features[rows] @ error)
            self.weight[rows] = block
        _move(self.readout.bias, error.sum(axis=0), rule)
        width, height, count, channels = activity[-1].shape
        slope = slope.reshape(channels, height, width, count).transpose(2, 1, 3, 0).copy()
        for layer in reversed(self.layers):
            slope = layer.descend(slope, rule, first=layer is self.layers[0])


def stacks(network: Network) -> list[Stack]:
    """A network's stacks, as its weights now stand."""
    parts = zip(network.stacks, network.readouts, strict=True)
    return [Stack(stack, readout, network.preset) for stack, readout in parts]


def lay_out(network: Network) -> None:
    """Store the weights in the order that a :class:`Stack` reads, so that it shares them."""
    for weight in network.parameters():
        weight.data = from_numpy(np.asfortranarray(weight.detach().numpy()))


def _reversed(weight: Any) -> Array:
    return np.ascontiguousarray(weight.detach().numpy().T)


def _move(weight: Any, gradient: Array, rule: Rule) -> None:
    if weight is not None:
        values = weight.detach().numpy().T
        values -= rule(weight, ..., gradient.reshape(values.shape))
