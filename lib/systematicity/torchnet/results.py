"""What ``train`` and ``iterate`` return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from torch import nn

from systematicity._guards.arrays import FloatArray, IntArray
from systematicity._runs.results import Labelled, ReadOnly, table
from systematicity._torch.models import seeded
from systematicity.problem.datasets import Columns
from systematicity.problem.speakers import Speaker
from systematicity.torchnet.descent import AT_ONCE, answer, as_tensor

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True, eq=False)
class TorchResult(ReadOnly, Speaker):
    """A result with trained ``networks``."""

    _columns: Columns | None = field(default=None, kw_only=True, repr=False)

    def _say(self, inputs: FloatArray) -> FloatArray:
        with seeded(0):  # in case a network is noisy even in evaluation
            said = [answer(net, as_tensor(inputs, net), AT_ONCE) for net in vars(self)["networks"]]
        return np.array([outputs.double().numpy(force=True) for outputs in said])


@dataclass(frozen=True, eq=False)
class Run(TorchResult):
    """The course of learning, for each seed and recorded epoch. Its arrays are read-only."""

    seeds: tuple[int, ...]
    """The seed of each run."""
    epochs: IntArray
    """``[time]``"""
    loss: FloatArray
    """``[run, time]``, on all the training examples."""
    outputs: FloatArray = field(repr=False)
    """``[run, time, example, output]``, on the training examples. Logits stay logits."""
    test_loss: FloatArray | None
    """``[run, time]``, if there was a test set."""
    test_outputs: FloatArray | None = field(repr=False)
    """``[run, time, example, output]``, if there was a test set."""
    networks: tuple[nn.Module, ...] = field(repr=False)
    """Each run's network at the last recorded epoch, in evaluation mode."""
    settings: Mapping[str, str | int | float] = field(repr=False)
    """The model, the data, the loss, the minibatch and the optimizer, with its ``learning_rate``,
    ``weight_decay`` and ``momentum``."""

    def to_xarray(self) -> "xarray.Dataset":
        """The arrays with axes named ``seed``, ``epoch``, ``example`` and so on."""
        axes = ("seed", "epoch")
        arrays: Labelled = {
            "loss": (axes, self.loss),
            "outputs": ((*axes, "example", "output"), self.outputs),
            "test_loss": (axes, self.test_loss),
            "test_outputs": ((*axes, "test_example", "output"), self.test_outputs),
        }
        labels: Labelled = {"seed": (("seed",), self.seeds), "epoch": (("epoch",), self.epochs)}
        return table(arrays, labels, self.settings)


@dataclass(frozen=True, eq=False)
class Chain(TorchResult):
    """Generations of learners, each as it was when it stopped. Its arrays are read-only."""

    seeds: tuple[int, ...]
    """The seed of each lineage."""
    languages: FloatArray = field(repr=False)
    """``[run, generation, example, output]``, what each learner says for every example."""
    lessons: IntArray = field(repr=False)
    """``[run, generation, lesson]``, the rows of the examples that each learner was shown."""
    networks: tuple[nn.Module, ...] = field(repr=False)
    """Each lineage's last learner, in evaluation mode."""
    settings: Mapping[str, str | int | float] = field(repr=False)
    """As for a :class:`Run`, with the epochs, the bottleneck and the name of ``transmit``."""

    def to_xarray(self) -> "xarray.Dataset":
        """The arrays with axes named ``seed``, ``generation``, ``example`` and so on."""
        axes, count = ("seed", "generation"), self.lessons.shape[1]
        arrays: Labelled = {
            "languages": ((*axes, "example", "output"), self.languages),
            "lessons": ((*axes, "lesson"), self.lessons),
        }
        labels: Labelled = {"seed": (axes[:1], self.seeds), "generation": (axes[1:], range(count))}
        return table(arrays, labels, self.settings)
