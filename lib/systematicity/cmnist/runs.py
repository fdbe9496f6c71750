"""The result of training, and its form on disk."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from systematicity._guards.files import PathLike, as_path, naming
from systematicity.cmnist.files import Arrays, read_npz, write_npz
from systematicity.cmnist.networks import Network
from systematicity.cmnist.presets import Preset
from systematicity.cmnist.scores import Score

FORMAT, VERSION = "systematicity.cmnist", 1


@dataclass(frozen=True, eq=False)
class Run:
    """A network's history and its last weights. Row 0 of a history is before training.

    :func:`train`, :func:`load_run` and :func:`load_stored` make these. Head 0 is systematic, and
    head 1 is not. A ``"systematic_only"`` network has only head 0. A stored run has no weights.
    """

    architecture: str  #: As given to :func:`train`.
    preset: Preset  #: Its settings.
    seed: int  #: The seed of its task, its weights and its batches.
    digits_hash: str  #: SHA-256 of the digits, so that a run never resumes on other data.
    train: Score = field(repr=False)  #: On the first ``test_triples`` images of ``Task.train``.
    test: Score = field(repr=False)  #: On ``Task.test``.
    weights: Arrays = field(repr=False)  #: By their names in the network's ``state_dict``.
    velocities: Arrays = field(repr=False)  #: Each weight's momentum. Empty if none is used.

    @property
    def relative_train_error(self) -> NDArray[np.float64]:
        """``train.error``, which is ``[epoch, head]``, divided by its value before training."""
        return np.asarray(self.train.error / self.train.error[0])

    @property
    def relative_test_error(self) -> NDArray[np.float64]:
        """``test.error``, which is ``[epoch, head]``, divided by its value before training."""
        return np.asarray(self.test.error / self.test.error[0])

    train_error = relative_train_error  #: It is ``relative_train_error``, not ``train.error``.
    test_error = relative_test_error  #: It is ``relative_test_error``, not ``test.error``.

    @cached_property
    def network(self) -> Network:
        """The trained network, on the CPU."""
        if not self.weights:
            raise ValueError("this run is stored as scores only: train it again to get its network")
        network = Network(self.architecture, self.preset)
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        return network


def save_run(run: Run, path: Path) -> None:
    """Write the archive that :func:`load_run` describes."""
    header = {name: getattr(run, name) for name in ("architecture", "seed", "digits_hash")}
    header |= {"format": FORMAT, "version": VERSION, "preset": asdict(run.preset)}
    groups = {"train": vars(run.train), "test": vars(run.test)}
    groups |= {"weights": run.weights, "velocities": run.velocities}
    arrays = {f"{group}/{name}": a for group in groups for name, a in groups[group].items()}
    write_npz(path, {"header": np.array(json.dumps(header)), **arrays})


def load_run(path: PathLike) -> Run:
    """Open a checkpoint of :func:`train`, finished or not.

    The file is a NumPy ``.npz`` archive with no pickled object. Its entry ``header`` is JSON, with
    the keys ``format``, ``version``, ``architecture``, ``seed``, ``digits_hash`` and ``preset``.
    The rest are the arrays of a :class:`Run`: ``train/error``, ``weights/readouts.0.weight`` and
    so on. Every later release reads this version, which is 1.

    Parameters
    ----------
    path
        The file. It can be read while its run is still training.

    Returns
    -------
    Run
        As it stood after its last whole epoch.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from tempfile import TemporaryDirectory
    >>> from systematicity import cmnist
    >>> brief = replace(cmnist.PRESETS["book"], train_triples=64, test_triples=20, epochs=1)
    >>> with TemporaryDirectory() as folder:
    ...     _ = cmnist.train("dense", brief, seed=7, checkpoint=f"{folder}/run.npz")
    ...     run = cmnist.load_run(f"{folder}/run.npz")
    >>> run.seed, run.train.error.shape
    (7, (2, 2))
    """
    path = as_path("path", path)
    arrays = read_npz(path)

    def group(prefix: str) -> Arrays:
        return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}

    with naming(path):
        header = json.loads(str(arrays["header"]))
        if header["format"] != FORMAT:
            raise ValueError(f"it is not a run saved by {FORMAT}")
        if header["version"] != VERSION:
            raise ValueError(f"its format is version {header['version']}: upgrade systematicity")
        return Run(
            header["architecture"],
            Preset(**header["preset"]),
            header["seed"],
            header["digits_hash"],
            Score(**group("train/")),
            Score(**group("test/")),
            group("weights/"),
            group("velocities/"),
        )


def continuation(path: Path, wanted: Run) -> Run:
    """The run that is saved at ``path``, if it is the beginning of the one that is wanted."""
    saved = load_run(path)
    found = asdict(saved.preset) | vars(saved)
    found["epochs"] = max(len(saved.train.error) - 1, wanted.preset.epochs)  # it may go on longer
    identity = {name: getattr(wanted, name) for name in ("architecture", "seed", "digits_hash")}
    for name, value in (asdict(wanted.preset) | identity).items():
        if found[name] != value:
            raise ValueError(
                f"checkpoint {path} holds a run with {name}={found[name]!r}, not {value!r}: "
                "ask for that, or save this run elsewhere"
            )
    return replace(saved, preset=wanted.preset)
