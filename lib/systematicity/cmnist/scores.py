"""How well a network reads a set of images."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from systematicity._guards.arguments import instance
from systematicity.cmnist import spectra
from systematicity.cmnist.networks import Network
from systematicity.cmnist.task import HEAD_SIZES, PLACES, Triples, digits_of

CHUNK = 32  # images at a time, which bounds the memory, and lets a byte count them
SILENT = 1e-6  # of a layer's peak: spectra leave about this much round-off in place of a zero

# For each layer of a stack, the number of images that turn each unit on; and the outputs
Response = tuple[list[NDArray[Any]], NDArray[np.float32]]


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
    #: Fraction of the head's features, the units that it reads, that an image turns on.
    #: It is NaN in a run that did not record it.
    active_fraction: NDArray[np.float64] = field(default_factory=lambda: np.array(np.nan))

    def __post_init__(self) -> None:
        object.__setattr__(self, "active_fraction", np.full(self.error.shape, self.active_fraction))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Score(**state)))


def no_scores() -> Score:
    """The history of a run that has not begun."""
    return Score(*np.empty((4, 0)))


def appended(history: Score, epoch: Score) -> Score:
    """A history ``[epoch, head]`` with one more row."""
    pairs = zip(vars(history).values(), vars(epoch).values(), strict=True)
    return Score(*(np.vstack([rows.reshape(-1, len(row)), row]) for rows, row in pairs))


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
    return score(network, triples, by_spectra=False)  # the caller may have changed or hooked it


def score(network: Network, triples: Triples, *, by_spectra: bool) -> Score:
    """What :func:`evaluate` gives. Spectra are quicker, but see only the network's weights."""
    counts, parts = zip(*respond(network, triples.images, by_spectra=by_spectra), strict=True)
    outputs = np.concatenate(parts, axis=1)
    targets, first = triples.targets(network.preset.label_scale), HEAD_SIZES[0]

    answers = [outputs[:, :first].reshape(-1, 3, 10).argmax(axis=2) @ PLACES]
    if outputs.shape[1] > first:
        answers.append(outputs[:, first:].argmax(axis=1))
    squares = np.square(outputs - targets[:, : outputs.shape[1]], dtype=np.float64).mean(axis=0)
    right = digits_of(np.array(answers)) == digits_of(triples.numbers)
    dead = [max(np.mean(layer == 0) for layer in layers) for layers in counts]
    active = [layers[-1].mean() / len(outputs) for layers in counts]
    return Score(
        error=np.add.reduceat(squares, [0, first][: len(answers)]),
        number_accuracy=right.all(axis=2).mean(axis=1),
        digit_accuracy=right.mean(axis=(1, 2)),
        dead_fraction=np.resize(dead, len(answers)),
        active_fraction=np.resize(active, len(answers)),
    )


@torch.no_grad()
def respond(network: Network, images: NDArray[np.float32], *, by_spectra: bool) -> list[Response]:
    """What each stack of a network does with some images."""
    chunks = np.split(images, range(CHUNK, len(images), CHUNK))
    if by_spectra:
        return [_joined(_by_spectra(stack, chunks)) for stack in spectra.stacks(network)]
    parts = zip(network.stacks, network.readouts, strict=True)
    return [_joined(_directly(stack, readout, chunks)) for stack, readout in parts]


def _directly(stack: nn.Module, readout: Any, chunks: list[NDArray[Any]]) -> Iterator[Response]:
    for chunk in chunks:
        activity, counts = torch.tensor(chunk, device=readout.weight.device), []
        for layer in stack.children():
            activity = layer(activity)
            if isinstance(layer, nn.ReLU):
                counts.append((activity > 0).sum(dim=0, dtype=torch.uint8).cpu().numpy())
        yield counts, readout(activity).cpu().numpy()


def _by_spectra(stack: spectra.Stack, chunks: list[NDArray[Any]]) -> Iterator[Response]:
    for chunk in chunks:
        with np.errstate(all="ignore"):  # a run that overflows is reported as diverged
            layers, outputs = stack.respond(chunk)
        on = [activity > SILENT * activity.max() for activity in layers]
        yield [units.sum(axis=2, dtype=np.uint8).T for units in on], outputs


def _joined(chunks: Iterator[Response]) -> Response:
    counts, outputs = zip(*chunks, strict=True)
    return [np.sum(layer, 0, int) for layer in zip(*counts, strict=True)], np.concatenate(outputs)
