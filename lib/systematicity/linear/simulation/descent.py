"""Full-batch gradient descent on explicit weights, for many networks at once.

The steps are those of plain backpropagation, taken in smaller coordinates. Three facts, true for
any data, allow that. The loss depends on the examples only through their second moments. The
first layer changes only along the inputs that it is shown. And in a two-layer network, every
hidden vector stays within the span of the initial ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from systematicity._guards.arrays import FloatArray, IntArray, flip
from systematicity._guards.divergence import ROUND_OFF, diverged, require_descent
from systematicity._runs.progress import progress
from systematicity.problem.datasets import Dataset
from systematicity.problem.modes import RowSpace
from systematicity.problem.networks import Module, as_index, share_outputs
from systematicity.problem.requests import Request
from systematicity.problem.results import loss
from systematicity.problem.starts import Layers

_STRETCH = 200  # epochs between looks for overflow
_MANY_EXAMPLES = 1000  # fewer than this cost too little to be worth condensing
_DISTINCT = 1e-6  # moments with no smaller eigenvalue give any loss to ten digits


def condensed(request: Request) -> Request:
    """The same request, with many examples replaced by a few that teach exactly the same."""
    test = request.test and _stand_ins(request.test)
    return replace(request, data=_stand_ins(request.data), test=test)


def _stand_ins(data: Dataset) -> Dataset:
    """One row for each column of [X Y], with the same Σx, Σyx and Σy, and so the same loss."""
    if data.examples <= max(_MANY_EXAMPLES, 2 * sum(data.widths)):
        return data
    x, y = data.inputs, data.targets
    across = y.T @ x
    moments = np.block([[x.T @ x, across.T], [across, y.T @ y]]) / data.examples
    units = np.sqrt(np.diag(moments))  # so that a large column does not drown a small one
    if units.all() and np.linalg.eigvalsh(moments / units / units[:, None])[0] > _DISTINCT:
        root = np.linalg.cholesky(moments).T
    else:  # slower, but it squares nothing, so a small error beside a large offset keeps its digits
        root = np.linalg.qr(np.hstack([x, y]), mode="r") / np.sqrt(data.examples)
    inputs, targets = np.split(np.sqrt(len(root)) * root, [data.widths[0]], axis=1)
    return data._like(inputs, targets, _rows=())


def _chain(layers: Sequence[FloatArray]) -> FloatArray:
    """W_L ⋯ W_2 W_1."""
    product = layers[0]
    for layer in layers[1:]:
        product = layer @ product
    return product


class Pathway:
    """The small coordinates in which one module's weights move.

    The methods take ``layers`` in those coordinates, each as ``[..., run, to, from]``.
    """

    def __init__(
        self, module: Module, weights: list[FloatArray], inputs: FloatArray, space: RowSpace
    ) -> None:
        self.rows = as_index(module.outputs)
        self.basis = space.basis
        self.inputs = inputs[..., as_index(module.inputs)] @ self.basis
        self.start = [weights[0] @ self.basis, *weights[1:]]
        self.still = weights[0] - self.start[0] @ flip(self.basis)  # it never gets a gradient
        self.audible = self.still  # the part of that which the next layer can pass on
        self.span: FloatArray | None = None
        hidden, directions = self.start[0].shape[1:]
        if len(weights) == 2 and hidden > directions + len(module.outputs):
            first, second = self.start
            self.span = np.linalg.qr(np.concatenate([first, flip(second)], axis=-1))[0]
            self.start = [flip(self.span) @ first, second @ self.span]
            self.audible = flip(self.span) @ self.still

    def outputs(self, layers: list[FloatArray]) -> FloatArray:
        """What the module says for the training examples, as ``[..., output, example]``."""
        return _chain([layers[0] @ flip(self.inputs), *layers[1:]])

    def strengths(self, layers: list[FloatArray], u: FloatArray, v: FloatArray) -> FloatArray:
        """uᵀ W v, as ``[..., mode]``. ``v`` is in the coordinates of ``basis``."""
        first, *rest = layers
        back = reduce(lambda above, layer: flip(layer) @ above, reversed(rest), u)
        return np.asarray((back * (first @ v)).sum(axis=-2))

    def map(self, layers: list[FloatArray]) -> FloatArray:
        """The module's map, from its own inputs to its own outputs."""
        return _chain([self.audible + layers[0] @ flip(self.basis), *layers[1:]])

    def weights(self, layers: list[FloatArray]) -> list[FloatArray]:
        """The weight matrices in the network's own coordinates."""
        first, *rest = layers
        if self.span is not None:
            first, rest = self.span @ first, [rest[0] @ flip(self.span)]
        return [self.still + first @ flip(self.basis), *rest]


def _forward(layers: list[FloatArray]) -> list[FloatArray]:
    """The map from the inputs to each hidden layer: W_1, W_2 W_1, and so on."""
    hidden: list[FloatArray] = []
    for layer in layers[:-1]:
        hidden.append(layer @ hidden[-1] if hidden else layer)
    return hidden


def _backward(
    layers: list[FloatArray], hidden: list[FloatArray], error: FloatArray
) -> list[FloatArray]:
    """The layers after one step, given minus the gradient of the map times the learning rate."""
    changes = []
    for layer, below in zip(layers[:0:-1], hidden[::-1], strict=True):
        changes.append(error @ flip(below))
        error = flip(layer) @ error
    stepped = [error, *changes[::-1]]
    for change, layer in zip(stepped, layers, strict=True):
        change += layer  # the old layer is left as it was, for whoever recorded it
    return stepped


class Descent:
    """A batch of networks in training.

    ``spaces`` holds the row space of each module's inputs. Like ``inputs`` and ``targets``, they
    may have a leading axis of runs.
    """

    def __init__(
        self,
        request: Request,
        weights: Layers,
        inputs: FloatArray,
        targets: FloatArray,
        spaces: Sequence[RowSpace],
    ) -> None:
        self.pathways = [
            Pathway(module, own, inputs, space)
            for module, own, space in zip(request.modules, weights, spaces, strict=True)
        ]
        self.layers = [pathway.start for pathway in self.pathways]
        self.targets, self.learning_rate = targets, request.learning_rate
        self.shared = share_outputs(request.modules)
        self.per_example = self.learning_rate / inputs.shape[-2]
        self.moments = [  # ε Σyx and the diagonal of −ε Σx, for each module
            (
                flip(targets[..., pathway.rows]) @ pathway.inputs * self.per_example,
                -self.learning_rate * space.variances[..., None, :],
            )
            for pathway, space in zip(self.pathways, spaces, strict=True)
        ]
        self.first_loss = np.maximum(self.loss(self.layers), loss(0 * targets, targets))

    def course(self, epochs: IntArray, at_once: int = 1) -> Iterator[Layers]:
        """Train, and yield the layers at ``epochs``, up to ``at_once`` at a time.

        Each array has a leading axis of those epochs. Measuring many together is far quicker.
        """
        wanted, last = iter(epochs), int(epochs[-1])
        due, kept = int(next(wanted)), []
        for epoch in progress(range(last + 1), "training"):
            if epoch > 0:
                self._step()
            if epoch % _STRETCH == 0 and not all(np.isfinite(m[0]).all() for m in self.layers):
                raise diverged(self.learning_rate)
            if epoch == due:
                kept.append(self.layers)  # a step makes new arrays, so these stay as they are
                due = int(next(wanted, last))
            if len(kept) == at_once or epoch == last:
                yield _stacked(kept)
                kept = []

    def require_descended(self, layers: Layers) -> None:
        """Raise if training ends on ``layers`` that are worse than its start, and than silence.

        Only the end is judged, so that the verdict does not depend on which epochs are recorded.
        """
        require_descent(self.loss(layers), self.first_loss, self.learning_rate, ROUND_OFF)

    def loss(self, layers: Layers) -> FloatArray:
        """The loss on the training examples."""
        return loss(flip(self._outputs(layers)), self.targets)

    def maps(self, layers: Layers) -> list[FloatArray]:
        """Each module's map."""
        return [pathway.map(own) for pathway, own in zip(self.pathways, layers, strict=True)]

    def weights(self, layers: Layers) -> Layers:
        """Each module's weights, in the network's own coordinates."""
        return [pathway.weights(own) for pathway, own in zip(self.pathways, layers, strict=True)]

    def _step(self) -> None:
        hidden = [_forward(layers) for layers in self.layers]
        # Each module's map, in two factors: it is cheaper to apply than to multiply out.
        maps = [[*below[-1:], own[-1]] for below, own in zip(hidden, self.layers, strict=True)]
        errors = self._shared_errors(maps) if self.shared else self._own_errors(maps)
        self.layers = list(map(_backward, self.layers, hidden, errors))

    def _own_errors(self, maps: Layers) -> Iterator[FloatArray]:
        """ε (Σyx − W Σx), for modules that each have their outputs to themselves."""
        for (first, *rest), (correlations, variances) in zip(maps, self.moments, strict=True):
            error = _chain([first * variances, *rest])
            error += correlations
            yield error

    def _shared_errors(self, maps: Layers) -> Iterator[FloatArray]:
        """ε (Y − Ŷ)ᵀ X / P, where Ŷ is what all the modules say together."""
        mistakes = (flip(self.targets) - self._outputs(maps)) * self.per_example
        return (mistakes[:, pathway.rows] @ pathway.inputs for pathway in self.pathways)

    def _outputs(self, layers: Layers) -> FloatArray:
        """What the modules say together, as ``[..., output, example]``."""
        examples, width = self.targets.shape[-2:]
        total = np.zeros((*layers[0][0].shape[:-2], width, examples))
        for pathway, own in zip(self.pathways, layers, strict=True):
            total[..., pathway.rows, :] += pathway.outputs(own)
        return total


def _stacked(moments: list[Layers]) -> Layers:
    """``[time][module][layer][...]`` as ``[module][layer][time, ...]``."""
    by_module = zip(*moments, strict=True)
    return [[np.array(layer) for layer in zip(*module, strict=True)] for module in by_module]
