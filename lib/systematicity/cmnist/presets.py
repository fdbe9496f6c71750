"""The settings of an experiment, and the named ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import Any

from systematicity._guards.arguments import choice, flag, integer, number

Pairs = tuple[tuple[int, int], ...]


@dataclass(frozen=True, kw_only=True)
class Preset:
    """Every setting of an experiment. The defaults are the ``paper`` preset.

    They follow Appendix G of Jarvis et al. (2021) and, where it is silent, the code of their later
    papers (the repositories raillab/specialization_of_neural_modules and
    CAandL-Lab/iterated_learning). That code keeps one set of triples and one start for all its
    runs, and scores 1,028 random images in each epoch. Here each seed has its own triples and
    start, and the scored images stay the same.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from systematicity import cmnist
    >>> small_labels = replace(cmnist.PRESETS["book"], label_scale=1)
    >>> small_labels.label_scale, small_labels.shapes
    (1.0, [(14, 42), (5, 19), (3, 9), (2, 8)])
    """

    train_triples: int = 20_000  #: Three-digit images to train on.
    test_triples: int = 3_333  #: Images in each test set.
    held_out: int = 0  #: How many of the 1,000 numbers are kept out of training.
    reuse_images: bool = False  #: Whether too few digit images may be made up by repeating them.
    pooling: int = 1  #: Side of the squares of pixels that are averaged into one.
    kernels: Pairs = ((9, 27), (7, 21), (5, 15))  #: Height and width, for each convolution.
    strides: Pairs = ((1, 1), (1, 1), (1, 1))  #: Down and across, for each convolution.
    filters: int = 32  #: Filters per layer. Each half of the split network has half of them.
    bias: bool = True  #: Whether units have biases.
    hidden_scale: float = 0.01  #: Standard deviation of the convolutions' initial weights.
    readout_scale: float = 0.01  #: The same for the output layer.
    fan_in: bool = False  #: Whether both are divided by the root of a unit's number of inputs.
    label_scale: float = 10.0  #: Height of the non-systematic label.
    learning_rate: float = 0.002  #: Step size, on squared error summed over outputs.
    momentum: float = 0.0  #: Fraction of the last step that is added to the next.
    batch_size: int = 16  #: Images per step.
    epochs: int = 300  #: Passes through the training images.

    def __post_init__(self) -> None:
        count = partial(integer, minimum=1)
        rules: list[tuple[Any, str]] = [
            (count, "train_triples test_triples batch_size"),
            (integer, "epochs"),
            (partial(integer, maximum=999), "held_out"),
            (partial(count, maximum=28), "pooling"),
            (partial(integer, minimum=2), "filters"),
            (flag, "reuse_images bias fan_in"),
            (number, "hidden_scale readout_scale label_scale learning_rate"),
            (partial(number, allow_zero=True), "momentum"),
            (_pairs, "kernels strides"),
        ]
        for rule, names in rules:
            for name in names.split():
                object.__setattr__(self, name, rule(name, getattr(self, name)))
        if self.momentum >= 1:
            raise ValueError(f"momentum={self.momentum} must be at least 0 and below 1")
        if self.filters % 2:
            raise ValueError(f"filters={self.filters} must be even: the split network halves it")
        if 28 % self.pooling:
            raise ValueError(f"pooling={self.pooling} must divide 28, the side of a digit")
        if len(self.strides) != len(self.kernels):
            raise ValueError(f"strides={self.strides} must hold one pair for each of the kernels")
        if min(map(min, self.shapes)) < 1:
            raise ValueError(
                f"kernels={self.kernels} do not fit an image of {self.shapes[0]} pixels: "
                "use smaller kernels or strides, or less pooling"
            )

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """Height and width of the image, and then of each hidden layer."""
        shapes = [(28 // self.pooling, 84 // self.pooling)]
        for (tall, wide), (down, across) in zip(self.kernels, self.strides, strict=True):
            height, width = shapes[-1]
            shapes.append(((height - tall) // down + 1, (width - wide) // across + 1))
        return shapes


def _pairs(name: str, value: Any) -> Pairs:
    try:
        pairs = tuple((integer(name, a, 1), integer(name, b, 1)) for a, b in value)
    except (TypeError, ValueError):
        pairs = ()
    if not pairs:
        raise ValueError(f"{name}={value!r} must be pairs of positive integers, such as [(3, 3)]")
    return pairs


_BOOK = Preset(
    train_triples=2000,
    test_triples=500,
    held_out=200,
    reuse_images=True,
    pooling=2,
    kernels=((5, 5), (3, 3), (2, 2)),
    strides=((2, 2), (1, 2), (1, 1)),
    bias=False,
    hidden_scale=1.4,
    readout_scale=0.02,
    fan_in=True,
    learning_rate=0.005,
    momentum=0.9,
    batch_size=32,
    epochs=40,
)
# The book's network, trained as the paper trains: fresh digits, plain steps and no number held out.
# It has a tenth of the paper's images and ten times its rate, so that an epoch goes as far.
_LONG = replace(
    _BOOK,
    test_triples=1028,
    held_out=0,
    reuse_images=False,
    learning_rate=0.02,
    momentum=0,
    batch_size=16,
    epochs=300,
)

# More features than names, even in each half of the split network, and twice the images. It takes
# half the step for twice as long, since the full step kills the dense network's units.
_WIDE = replace(
    _LONG,
    filters=64,
    strides=((2, 2), (1, 1), (1, 1)),
    train_triples=4000,
    learning_rate=0.01,
    epochs=600,
)

#: ``"book"`` trains in seconds. The others need full MNIST, and on one core a run of ``"long"``
#: takes minutes, ``"wide"`` 40 minutes and ``"paper"`` several hours. :func:`load_stored` has the
#: scores of ours.
PRESETS: Mapping[str, Preset] = MappingProxyType(
    {"paper": Preset(), "book": _BOOK, "long": _LONG, "wide": _WIDE}
)


def resolve(preset: str | Preset) -> Preset:
    """The preset itself, or the one of that name."""
    return preset if isinstance(preset, Preset) else PRESETS[choice("preset", preset, PRESETS)]
