"""The dense and the split convolutional network."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import skip_init

from systematicity._guards.arguments import choice, integer
from systematicity._guards.memory import require_memory
from systematicity.cmnist.presets import Preset, resolve
from systematicity.cmnist.task import HEAD_SIZES

# The number of outputs that each stack of convolutions serves.
ARCHITECTURES = {
    "dense": (sum(HEAD_SIZES),),
    "split": HEAD_SIZES,
    "systematic_only": HEAD_SIZES[:1],
}


class Network(nn.Module):
    """Stacks of ReLU convolutions, each with a linear readout.

    A ``"dense"`` network has one stack for all 1,030 outputs. A ``"split"`` one has a stack of half
    the width for each head. ``"systematic_only"`` is the dense network without its 1,000
    non-systematic outputs.

    ``stacks[i]`` maps images ``[example, height, width]`` to hidden activity ``[example, unit]``,
    and ``readouts[i]`` maps that to outputs. Calling the network joins the outputs of all stacks.

    Parameters
    ----------
    architecture
        ``"dense"``, ``"split"`` or ``"systematic_only"``.
    preset
        A :class:`Preset`, or the name of one. It gives the layers and the size of their weights.
    seed
        The weights are those from which :func:`train` starts at this seed.

    Examples
    --------
    >>> import torch
    >>> from systematicity import cmnist
    >>> network = cmnist.Network("split")
    >>> [readout.out_features for readout in network.readouts]
    [30, 1000]
    >>> network(torch.zeros(5, 14, 42)).shape
    torch.Size([5, 1030])
    """

    def __init__(self, architecture: str, preset: str | Preset = "book", *, seed: int = 0) -> None:
        super().__init__()
        self.architecture = choice("architecture", architecture, ARCHITECTURES)
        self.preset = preset = resolve(preset)
        rng = np.random.default_rng([integer("seed", seed), 1])
        kernels = preset.filters**2 * sum(map(math.prod, preset.kernels))
        readouts = preset.filters * math.prod(preset.shapes[-1]) * sum(HEAD_SIZES)
        require_memory(12 * (kernels + readouts), "The network", "lower filters, or pool more")

        def drawn(layer: nn.Module, scale: float) -> nn.Module:
            parameters = list(layer.parameters())
            if preset.fan_in:
                scale /= math.sqrt(parameters[0][0].numel())
            for parameter in parameters:
                parameter.data = torch.from_numpy(rng.normal(0, scale, parameter.shape)).float()
            return layer

        self.stacks, self.readouts = nn.ModuleList(), nn.ModuleList()
        filters = preset.filters // len(ARCHITECTURES[architecture])
        for outputs in ARCHITECTURES[architecture]:
            stack, channels = nn.Sequential(nn.Unflatten(1, (1, -1))), 1
            for kernel, stride in zip(preset.kernels, preset.strides, strict=True):
                layer = skip_init(nn.Conv2d, channels, filters, kernel, stride, bias=preset.bias)
                stack.append(drawn(layer, preset.hidden_scale)).append(nn.ReLU())
                channels = filters
            self.stacks.append(stack.append(nn.Flatten()))
            units = filters * math.prod(preset.shapes[-1])
            readout = skip_init(nn.Linear, units, outputs, bias=preset.bias)
            self.readouts.append(drawn(readout, preset.readout_scale))
        for weight in self.stacks.parameters():
            if weight.ndim == 4:  # convolutions are faster in this layout
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        """Map ``images[example, height, width]`` to ``[example, output]``, the 30 digits first."""
        parts = zip(self.stacks, self.readouts, strict=True)
        return torch.cat([readout(stack(images)) for stack, readout in parts], dim=1)
