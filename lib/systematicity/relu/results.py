"""What ``train`` and ``predict`` return. A ReLU network has no map, so they keep its outputs."""

from dataclasses import dataclass, field

import numpy as np

from systematicity._guards.arrays import FloatArray, IntArray
from systematicity._runs.results import Labelled
from systematicity.problem.networks import Module
from systematicity.problem.requests import Request
from systematicity.problem.results import Result, loss
from systematicity.problem.speakers import Speaker
from systematicity.problem.starts import Weights
from systematicity.relu.network import forward


@dataclass(frozen=True, eq=False)
class Trajectory(Result):
    """The course of learning, at each recorded epoch. :func:`predict` returns one.

    Like a linear result it is read-only, and has ``time``, ``seeds``, ``settings`` and
    ``to_xarray()``.
    """

    epochs: IntArray
    """``[time]``"""
    loss: FloatArray
    """``[run, time]``"""
    outputs: FloatArray
    """``[run, time, example, output]``, on the training examples."""
    test_loss: FloatArray | None
    """``[run, time]``, if there was a test set."""
    test_outputs: FloatArray | None
    """``[run, time, example, output]``, if there was a test set."""

    def _labelled(self) -> tuple[Labelled, Labelled]:
        axes = ("seed", "epoch")
        arrays: Labelled = {
            "loss": (axes, self.loss),
            "outputs": ((*axes, "example", "output"), self.outputs),
            "test_loss": (axes, self.test_loss),
            "test_outputs": ((*axes, "test_example", "output"), self.test_outputs),
        }
        return arrays, {"epoch": (("epoch",), self.epochs), "time": (("epoch",), self.time)}


def measured(request: Request, method: str, epochs: IntArray, outputs: FloatArray) -> Trajectory:
    """The course of ``outputs[run, time, example, output]``, in which test examples come last."""
    seen, unseen = np.split(outputs, [request.data.examples], axis=2)
    on_test = (loss(unseen, request.test.targets), unseen) if request.test else (None, None)
    settings = request.settings(method)
    return Trajectory(epochs, loss(seen, request.data.targets), seen, *on_test, settings=settings)


@dataclass(frozen=True, eq=False)
class Run(Trajectory, Speaker):
    """A simulated :class:`Trajectory`, with its weights. :func:`train` returns one."""

    final_weights: Weights
    """The weights at the last recorded epoch. Give them as ``init`` to go on training."""
    _modules: tuple[Module, ...] = field(default=(), kw_only=True, repr=False)

    def _say(self, inputs: FloatArray) -> FloatArray:
        if not self._modules:
            raise ValueError("this run does not know its modules: train on from its final_weights")
        return forward(self._modules, self.final_weights.layers, inputs, self.outputs.shape[-1])[0]
