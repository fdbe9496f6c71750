"""What ``train``, ``predict`` and ``iterate`` return: read-only arrays, and how they were made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from systematicity._guards.arguments import integer
from systematicity._guards.arrays import FloatArray, IntArray, flip, frozen
from systematicity._runs.results import Labelled, ReadOnly, table
from systematicity.problem.datasets import Columns, Dataset
from systematicity.problem.networks import Network
from systematicity.problem.speakers import Speaker
from systematicity.problem.starts import Start, Weights

if TYPE_CHECKING:
    import xarray

_BLOCKS: Labelled = {
    axis: ((axis,), ["systematic", "non_systematic"]) for axis in ("output_block", "input_block")
}
_UNSET: dict[str, Any] = dict.fromkeys(("scale", "strength", "size", "bottleneck"), np.nan)
_UNSET["transmit"] = "none"


@dataclass(frozen=True)
class Settings:
    """The call that made a result."""

    method: str
    """``"train"``, ``"predict"``, ``"iterate"``, ``"relu.train"`` or ``"relu.predict"``."""
    net: Network
    """The network."""
    data: str
    """A description of the dataset. A result does not hold on to the examples."""
    init: Start
    """The start."""
    learning_rate: float
    """ε = 1/τ."""
    flow: bool = False
    """Whether a prediction is for the limit of small steps."""
    bottleneck: int | None = None
    """How many examples each learner of a chain was shown, if not all."""
    transmit: str | None = None
    """The name of the function through which the learners of a chain heard, if there was one."""
    _columns: Columns | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Result(ReadOnly):
    """What runs, predictions and chains have in common."""

    settings: Settings | None = field(default=None, kw_only=True)
    """The call that made this result."""

    if TYPE_CHECKING:  # each kind of result has this field, in a place of its own

        @property
        def epochs(self) -> IntArray | None: ...

    @property
    def seeds(self) -> Sequence[int] | None:
        """The seed of each run, or None if the start was not random."""
        return self.settings.init.seeds if self.settings else None

    @property
    def time(self) -> FloatArray:
        """The epochs in units of the time constant τ, that is, times the learning rate."""
        if self.settings is None or self.epochs is None:
            raise ValueError("this result was made without settings, so it has no learning rate")
        return frozen(self.epochs * self.settings.learning_rate)

    @property
    def _columns(self) -> Columns | None:
        return self.settings._columns if self.settings else None

    def to_xarray(self) -> "xarray.Dataset":
        """The same arrays with named axes, for tables, plots and files.

        It needs the package xarray, which the extra ``systematicity[xarray]`` installs.

        Returns
        -------
        xarray.Dataset
            Its axes are ``seed``, ``epoch`` (or ``generation``), ``output_block``,
            ``input_block``, ``module``, ``mode`` and so on. Where one module has fewer modes than
            another, their strengths are NaN. The settings are scalar coordinates, and attributes
            too. Join tables as below: without those arguments, ``xarray.concat`` may label all
            of them with the first one's settings.

        Examples
        --------
        >>> from systematicity import linear
        >>> data, init = linear.CompositionalDataset(3, 2, 1, 1, 2), linear.Gaussian(seeds=[7, 8])
        >>> net = linear.Network()
        >>> run = linear.train(net, data, init=init, learning_rate=0.1, epochs=[0, 95])
        >>> run.to_xarray().loss.to_series().round().to_dict()
        {(7, 0): 3.0, (7, 95): 1.0, (8, 0): 3.0, (8, 95): 1.0}

        >>> import xarray
        >>> slow = linear.train(net, data, init=init, learning_rate=0.02, epochs=[0, 95])
        >>> each_its_own = dict(coords="different", compat="equals", combine_attrs="drop_conflicts")
        >>> both = xarray.concat([run.to_xarray(), slow.to_xarray()], "run", **each_its_own)
        >>> both.learning_rate.values
        array([0.1 , 0.02])
        """
        arrays, coordinates = self._labelled()
        coordinates["seed"] = (("seed",), self.seeds)
        settings = self._settings()
        # Tables can be joined only if they have the same coordinates, and theory can be merged
        # with simulation only if none of those tells them apart.
        labels = {k: v for k, v in (_UNSET | settings).items() if k not in ("method", "flow")}
        return table(arrays, coordinates, labels).assign_attrs(settings)

    def _labelled(self) -> tuple[Labelled, Labelled]:
        """The arrays, and their coordinates."""
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """The settings as text and numbers, which any file format can hold."""
        if self.settings is None:
            return {}
        own = {name: value for name, value in vars(self.settings).items() if name != "_columns"}
        net, init = own.pop("net"), own.pop("init")
        start = {name: value for name, value in vars(init).items() if isinstance(value, float)}
        own |= vars(net) | start | {"init": type(init).__name__}
        own |= {"architecture": str(net.architecture), "flow": int(self.settings.flow)}
        return {name: value for name, value in own.items() if value is not None}


class LinearResult(Result, Speaker):
    """A result that has the strengths of the modes."""

    if TYPE_CHECKING:

        @property
        def mode_strengths(self) -> tuple[FloatArray, ...]: ...

    def _say(self, inputs: FloatArray) -> FloatArray:
        if (learned := self._last_map()) is None:
            raise ValueError("this result holds no map: make it again with predict or iterate")
        return inputs @ flip(learned)

    def _last_map(self) -> FloatArray | None:
        raise NotImplementedError

    def strength(self, mode: int, module: int = 0) -> FloatArray:
        """The strength π = uᵀ W v of one mode, averaged over the modes that share its entry.

        Parameters
        ----------
        mode
            An entry of that module's own spectrum: 0 has the largest singular value.
        module
            Its place in :meth:`Network.modules`.

        Returns
        -------
        numpy.ndarray
            ``[run, time]``, or for a chain ``[run, generation]``.

        Examples
        --------
        >>> from systematicity import linear
        >>> data, init = linear.CompositionalDataset(3, 2, 1, 1, 2), linear.Aligned(0.01)
        >>> run = linear.train(linear.Network(), data, init=init, learning_rate=0.1, epochs=[0, 90])
        >>> run.time, run.strength(0).round(2)
        (array([0., 9.]), array([[0.01, 1.  ]]))
        """
        module = _position("module", module, len(self.mode_strengths), "this network")
        strengths = self.mode_strengths[module]
        return strengths[..., _position("mode", mode, strengths.shape[-1], f"module {module}")]


def _position(name: str, value: int, size: int, owner: str) -> int:
    if size == 0:
        raise ValueError(f"{name}={value} does not exist: {owner} has no {name}s")
    return integer(name, value, -size, size - 1)


def _side_by_side(strengths: Sequence[FloatArray]) -> FloatArray | None:
    """``[module][run, time, mode]`` as one array ``[run, time, module, mode]``."""
    if not strengths:
        return None
    most = max(module.shape[-1] for module in strengths)
    padded = np.full((*strengths[0].shape[:2], len(strengths), most), np.nan)
    for index, module in enumerate(strengths):
        padded[:, :, index, : module.shape[-1]] = module
    return padded


@dataclass(frozen=True, eq=False)
class Trajectory(LinearResult):
    """The course of learning, at each recorded epoch. :func:`predict` returns one."""

    epochs: IntArray
    """``[time]``"""
    loss: FloatArray
    """``[run, time]``"""
    block_norms: FloatArray
    """``[run, time, output block, input block]``, the Frobenius norms of the map's four blocks."""
    mode_strengths: tuple[FloatArray, ...]
    """``[module][run, time, mode]``, which ``strength`` picks from."""
    final_map: FloatArray | None = field(default=None, kw_only=True)
    """``[run, output, input]`` at the last recorded epoch. It is None where the theory needed no
    matrix, since the map may be vast. That is on a :class:`CompositionalDataset`, from an Aligned
    or Orthogonal start or in a race of two layers. ``outputs_for`` works either way."""
    test_loss: FloatArray | None = field(default=None, kw_only=True)
    """``[run, time]``, if there was a test set."""
    _find_map: Callable[[], FloatArray] | None = field(default=None, kw_only=True, repr=False)

    def _last_map(self) -> FloatArray | None:
        return self._find_map() if self._find_map else self.final_map

    def _labelled(self) -> tuple[Labelled, Labelled]:
        axes = ("seed", "epoch")
        arrays: Labelled = {
            "loss": (axes, self.loss),
            "test_loss": (axes, self.test_loss),
            "block_norms": ((*axes, *_BLOCKS), self.block_norms),
            "mode_strengths": ((*axes, "module", "mode"), _side_by_side(self.mode_strengths)),
            "final_map": (("seed", "output", "input"), self.final_map),
        }
        coordinates = _BLOCKS | {"epoch": (("epoch",), self.epochs)}
        if self.settings:
            coordinates["time"] = (("epoch",), self.time)
        return arrays, coordinates


@dataclass(frozen=True, eq=False)
class Run(Trajectory):
    """A simulated :class:`Trajectory`, with these as well. :func:`train` returns one."""

    final_map: FloatArray = field()
    """``[run, output, input]``, at the last recorded epoch."""
    test_loss: FloatArray | None = field()
    """``[run, time]``, if there was a test set."""
    maps: FloatArray | None
    """``[run, time, output, input]``, if asked for."""
    weights: tuple[tuple[FloatArray, ...], ...] | None
    """``[module][layer][run, time, to, from]`` with the input layer first, if asked for."""
    final_weights: Weights | None = field(default=None, kw_only=True)
    """The weights at the last recorded epoch. Give them as ``init`` to go on training."""

    def _labelled(self) -> tuple[Labelled, Labelled]:
        arrays, coordinates = super()._labelled()
        arrays["maps"] = (("seed", "epoch", "output", "input"), self.maps)
        for module, layers in enumerate(self.weights or ()):
            for depth, layer in enumerate(layers):
                units = (f"units_{module}_{depth + 1}", f"units_{module}_{depth}")
                arrays[f"weights_{module}_{depth}"] = (("seed", "epoch", *units), layer)
        return arrays, coordinates


@dataclass(frozen=True, eq=False)
class Chain(LinearResult):
    """Generations of learners, each as it was when it stopped. :func:`iterate` returns one."""

    block_norms: FloatArray
    """``[run, generation, output block, input block]``"""
    languages: FloatArray
    """``[run, generation, example, output]``, what each learner says for every example."""
    lessons: IntArray
    """``[run, generation, lesson]``, the rows of the examples that each learner was shown."""
    maps: FloatArray | None
    """``[run, generation, output, input]``, if asked for."""
    epochs: IntArray | None = field(default=None, kw_only=True)
    """``[run]``, how long each learner of a lineage was trained."""
    mode_strengths: tuple[FloatArray, ...] = field(default=(), kw_only=True)
    """``[module][run, generation, mode]``, along the modes of the original language."""
    final_map: FloatArray | None = field(default=None, kw_only=True)
    """``[run, output, input]``, the map of each lineage's last learner."""

    def _last_map(self) -> FloatArray | None:
        return self.final_map if self.maps is None else self.maps[:, -1]

    def _labelled(self) -> tuple[Labelled, Labelled]:
        axes = ("seed", "generation")
        arrays: Labelled = {
            "block_norms": ((*axes, *_BLOCKS), self.block_norms),
            "mode_strengths": ((*axes, "module", "mode"), _side_by_side(self.mode_strengths)),
            "languages": ((*axes, "example", "output"), self.languages),
            "lessons": ((*axes, "lesson"), self.lessons),
            "maps": ((*axes, "output", "input"), self.maps),
        }
        coordinates = _BLOCKS | {"generation": (("generation",), range(self.lessons.shape[1]))}
        if self.settings:
            coordinates |= {"epochs": (("seed",), self.epochs), "time": (("seed",), self.time)}
        return arrays, coordinates


def block_norms(maps: FloatArray, data: Dataset) -> FloatArray:
    """Norms ``[..., output block, input block]`` of ``maps[..., output, input]``."""
    norms = np.empty((*maps.shape[:-2], 2, 2))
    for i, rows in enumerate(data.output_blocks):
        for j, columns in enumerate(data.input_blocks):
            block = maps[..., rows.start : rows.stop, columns.start : columns.stop]
            norms[..., i, j] = np.sqrt(np.einsum("...ij,...ij->...", block, block))
    return norms


def loss(outputs: FloatArray, targets: FloatArray) -> FloatArray:
    """‖Y − Ŷ‖² / (2P), for ``outputs[..., example, output]``."""
    errors = targets - outputs
    return np.asarray(np.einsum("...ij,...ij->...", errors, errors) / (2 * errors.shape[-2]))
