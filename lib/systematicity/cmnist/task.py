"""Three-digit images and their two labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from systematicity._guards.arguments import instance, integer, number
from systematicity._guards.memory import require_memory
from systematicity.cmnist.digits import Digits, load_digits
from systematicity.cmnist.presets import Preset, resolve

PLACES = np.array([100, 10, 1])
HEAD_SIZES = (30, 1000)
MAX_PASSES = 10_000
BYTES_PER_TRIPLE = 25_000  # its pixels, twice in single precision, and its targets


@dataclass(frozen=True, eq=False)
class Triples:
    """Images of three digits side by side."""

    images: NDArray[np.float32]  #: ``[example, height, width]``, from 0 (paper) to 1 (ink).
    numbers: NDArray[np.int64]  #: The number that each image shows, from 0 to 999.

    def targets(self, label_scale: float) -> NDArray[np.float32]:
        """Both labels of every image.

        Parameters
        ----------
        label_scale
            The height of the non-systematic label.

        Returns
        -------
        numpy.ndarray
            Rows of 30 + 1,000: a 1 for each digit, then ``label_scale`` for the whole number.

        Examples
        --------
        >>> import numpy as np
        >>> from systematicity import cmnist
        >>> one = cmnist.Triples(np.zeros((1, 14, 42), np.float32), np.array([407]))
        >>> np.flatnonzero(one.targets(10))
        array([  4,  10,  27, 437])
        """
        targets = np.zeros((len(self.numbers), sum(HEAD_SIZES)), np.float32)
        rows = np.arange(len(self.numbers))
        targets[rows[:, None], digits_of(self.numbers) + np.array([0, 10, 20])] = 1
        targets[rows, HEAD_SIZES[0] + self.numbers] = number("label_scale", label_scale)
        return targets


@dataclass(frozen=True, eq=False)
class Task:
    """A training set and two test sets, which share no digit image with it."""

    train: Triples  #: Made of training digits.
    test: Triples  #: Made of test digits, and showing numbers that occur in ``train``.
    unseen: Triples  #: Made of test digits, and showing held-out numbers. Empty if there are none.


def digits_of(numbers: NDArray[Any]) -> NDArray[Any]:
    """Hundreds, tens and units, along a new last axis."""
    return np.asarray(numbers[..., None] // PLACES % 10)


def compose(preset: str | Preset = "book", *, seed: int = 0, digits: Digits | None = None) -> Task:
    """The data that :func:`train` uses when it is given the same arguments.

    Digit images are shuffled and dealt three at a time, and reshuffled when they run out. So the
    paper's 20,000 triples use each of MNIST's 60,000 training images once. The training set and
    the held-out numbers do not depend on ``test_triples``.

    Parameters
    ----------
    preset
        A :class:`Preset`, or the name of one. It gives the sizes of the sets and of the images.
    seed
        Fixes the held-out numbers and the triples.
    digits
        From :func:`load_digits`. The default is the bundled sample.

    Returns
    -------
    Task
        Training images, test images of familiar numbers, and test images of held-out numbers.

    Examples
    --------
    >>> from systematicity import cmnist
    >>> task = cmnist.compose("book", seed=0)
    >>> task.train.images.shape
    (2000, 14, 42)
    >>> set(task.unseen.numbers) & set(task.train.numbers)
    set()
    """
    preset = resolve(preset)
    rng = np.random.default_rng([integer("seed", seed), 0])
    size = BYTES_PER_TRIPLE * (preset.train_triples + 2 * preset.test_triples)
    require_memory(size, "The task", "lower train_triples or test_triples")
    digits = load_digits() if digits is None else instance("digits", digits, Digits)
    if not preset.reuse_images and len(digits.train_labels) < 3 * preset.train_triples:
        raise ValueError(
            f"digits has {len(digits.train_labels):,} training images, and this preset needs "
            f"{3 * preset.train_triples:,}: give full MNIST, as digits=load_digits(folder) or "
            "--mnist FOLDER, or repeat images with the setting reuse_images"
        )
    known = {image.tobytes() for image in digits.train_images}
    new = np.array([image.tobytes() not in known for image in digits.test_images])
    test_digits = digits.test_images[new], digits.test_labels[new]

    def deal(images: NDArray[Any], labels: NDArray[Any], allowed: Any, count: int) -> Triples:
        chosen = _choose(labels, allowed, count, rng)
        side, pool = 28 // preset.pooling, preset.pooling
        blocks = images[chosen].reshape(count, 3, side, pool, side, pool)
        pooled = blocks.mean(axis=(3, 5), dtype=np.float32) / np.float32(255)
        return Triples(np.concatenate(pooled.swapaxes(0, 1), axis=2), labels[chosen] @ PLACES)

    held_out, rest = np.split(rng.permutation(1000), [preset.held_out])
    train = deal(digits.train_images, digits.train_labels, rest, preset.train_triples)
    test = deal(*test_digits, train.numbers, preset.test_triples)
    unseen = deal(*test_digits, held_out, preset.test_triples if preset.held_out else 0)
    return Task(train, test, unseen)


def _choose(
    labels: NDArray[Any], allowed: NDArray[Any], count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Indices ``[count, 3]`` of digit images that spell allowed numbers."""
    hands, found = [np.empty((0, 3), np.int64)], 0
    while found < count:
        if len(hands) > MAX_PASSES and found == 0:
            raise ValueError(
                "digits has too few distinct images to spell the numbers that a set needs: "
                "give more images of every class, with test images unlike the training ones"
            )
        hand = rng.permutation(len(labels))[: len(labels) // 3 * 3].reshape(-1, 3)
        hands.append(hand[np.isin(labels[hand] @ PLACES, allowed)])
        found += len(hands[-1])
    return np.concatenate(hands)[:count]
