"""How well a network reads a set of images."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from systematicity._guards.arguments import instance
from systematicity.cmnist.networks import Network
from systematicity.cmnist.task import HEAD_SIZES, PLACES, Triples, digits_of

CHUNK = 128  # images at a time, which bounds the memory for hidden activity


@dataclass(frozen=True, eq=False)
class Score:
    """Measurements ``[head]``, or ``[epoch, head]`` in a run.

    A head's answer is its largest output: in each group of ten, or among the 1,000.
    """

    error: NDArray[np.float64]  #: Squared error, summed over outputs and averaged over images.
    number_accuracy: NDArray[np.float64]  #: Fraction of answers with all three digits right.
    digit_accuracy: NDArray[np.float64]  #: Fraction of the answers' digits that are right.
    #: Fraction of hidden units that no image activates, in the worst layer below the head.
    dead_fraction: NDArray[np.float64]


def no_scores() -> Score:
    """The history of a run that has not begun."""
    return Score(*np.empty((4, 0)))


def appended(history: Score, epoch: Score) -> Score:
    """A history ``[epoch, head]`` with one more row."""
    pairs = zip(vars(history).values(), vars(epoch).values(), strict=True)
    return Score(*(np.vstack([rows.reshape(-1, len(row)), row]) for rows, row in pairs))


@torch.no_grad()
def evaluate(network: Network, triples: Triples) -> Score:
    """Score each head of a network, on the device that holds it.

    A head's error on P images is ‖outputs − targets‖² / P, at the network's own label scale.

    Parameters
    ----------
    network
        Such as ``run.network``.
    triples
        Images of the size that the network's preset gives, such as ``task.unseen``.

    Returns
    -------
    Score
        Each measurement as an array ``[head]``.

    Examples
    --------
    An untrained network is almost silent, so it misses three ones and one label of height 10.

    >>> from systematicity import cmnist
    >>> score = cmnist.evaluate(cmnist.Network("dense"), cmnist.compose().test)
    >>> score.error.round()
    array([  3., 100.])
    """
    preset = instance("network", network, Network).preset
    shape = instance("triples", triples, Triples).images.shape
    if shape[0] == 0 or shape[1:] != preset.shapes[0]:
        raise ValueError(f"triples has shape {shape}: give some images of {preset.shapes[0]}")
    images = torch.tensor(triples.images, device=next(network.parameters()).device)
    parts = [_respond(*part, images) for part in zip(network.stacks, network.readouts, strict=True)]
    outputs = torch.cat([output for output, _ in parts], dim=1).cpu().numpy()
    targets, first = triples.targets(preset.label_scale), HEAD_SIZES[0]

    answers = [outputs[:, :first].reshape(-1, 3, 10).argmax(axis=2) @ PLACES]
    if outputs.shape[1] > first:
        answers.append(outputs[:, first:].argmax(axis=1))
    squares = np.square(outputs - targets[:, : outputs.shape[1]], dtype=np.float64).mean(axis=0)
    right = digits_of(np.array(answers)) == digits_of(triples.numbers)
    return Score(
        error=np.add.reduceat(squares, [0, first][: len(answers)]),
        number_accuracy=right.all(axis=2).mean(axis=1),
        digit_accuracy=right.mean(axis=(1, 2)),
        dead_fraction=np.resize([dead for _, dead in parts], len(answers)),
    )


def _respond(stack: nn.Module, readout: nn.Module, images: Tensor) -> tuple[Tensor, float]:
    """One stack's outputs, and the dead fraction of its worst layer."""
    outputs, peaks = [], dict[nn.Module, Tensor]()
    for activity in images.split(CHUNK):
        for layer in stack.children():
            activity = layer(activity)
            if isinstance(layer, nn.ReLU):
                peaks[layer] = activity.amax(dim=0) + peaks.get(layer, 0)
        outputs.append(readout(activity))
    return torch.cat(outputs), max(float((peak == 0).float().mean()) for peak in peaks.values())
