"""What ``train`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from torch import nn

from systematicity._guards.arrays import FloatArray, IntArray
from systematicity._runs.results import Labelled, ReadOnly, table

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True, eq=False)
class Run(ReadOnly):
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
    """The model, the data, the optimizer and its constants, the loss and the minibatch."""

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
