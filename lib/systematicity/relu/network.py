"""The forward pass: what a ReLU network says, given its weights."""

from collections.abc import Iterable, Sequence

import numpy as np

from systematicity._guards.arguments import recorded
from systematicity._guards.arrays import FloatArray, IntArray, flip
from systematicity.problem.networks import Module, as_index
from systematicity.problem.requests import Request


def forward(
    modules: Sequence[Module],
    weights: Sequence[Sequence[FloatArray]],
    inputs: FloatArray,
    width: int,
) -> tuple[FloatArray, list[list[FloatArray]]]:
    """The outputs ``[run, example, width]``, and what each layer of each module was given."""
    outputs = np.zeros((len(weights[0][0]), len(inputs), width))
    activities = []
    for module, layers in zip(modules, weights, strict=True):
        given = [inputs[:, as_index(module.inputs)]]
        for layer in layers[:-1]:
            drive = given[-1] @ flip(layer)
            given.append(np.maximum(drive, 0, out=drive))
        outputs[..., as_index(module.outputs)] += given[-1] @ flip(layers[-1])
        activities.append(given)
    return outputs, activities


def schedule(request: Request, epochs: int | Iterable[int]) -> IntArray:
    """The epochs to record, if a forward pass fits in memory, and so do the outputs at each."""
    examples = request.data.examples + (request.test.examples if request.test else 0)
    hidden, outputs = (request.net.depth - 1) * request.net.hidden, request.data.widths[1]
    request.require_room(examples * (len(request.modules) * hidden + 6 * outputs))
    return recorded(epochs, request.init.runs * 2 * examples * outputs)
