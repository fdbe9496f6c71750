"""Runs that take hours to make, and so ship with the package as scores without weights."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from systematicity._guards.arguments import choice
from systematicity._guards.files import PathLike, as_path, naming
from systematicity._runs.stored import Stored, read_stored, write_stored
from systematicity.cmnist.presets import Preset
from systematicity.cmnist.runs import Run
from systematicity.cmnist.scores import Score

SHIPPED = {name: Path(__file__).with_name(f"{name}.json") for name in ("long", "wide", "paper")}
CENSUS = Path(__file__).with_name("census.json")


@dataclass(frozen=True, eq=False)
class StoredRuns:
    """Runs that were trained once and kept, with their scores and without their weights."""

    command: str  #: The shell commands that train them again, and write their file.
    hardware: str  #: The machine that trained them.
    runs: tuple[Run, ...] = field(repr=False)  #: Each one's preset gives the epochs that it ran.
    #: A short run on the bundled digits, made beside the others. The tests train it again.
    replay: Run = field(repr=False)

    def select(self, architecture: str, label_scale: float = 10) -> list[Run]:
        """The runs of one architecture at one label scale.

        Parameters
        ----------
        architecture
            ``"dense"`` or ``"split"``.
        label_scale
            The height of the non-systematic label.

        Returns
        -------
        list[Run]
            One for each seed and learning rate. ``ValueError`` says what is stored, if none is.

        Examples
        --------
        >>> from systematicity import cmnist
        >>> [run.seed for run in cmnist.load_stored().select("dense", label_scale=1)][:2]
        [0, 1]
        """
        kinds = [(run.architecture, run.preset.label_scale) for run in self.runs]
        if (architecture, label_scale) not in kinds:
            raise ValueError(
                f"no stored run has architecture={architecture!r} and label_scale={label_scale!r}: "
                f"choose from {sorted(set(kinds))}"
            )
        pairs = zip(self.runs, kinds, strict=True)
        return [run for run, kind in pairs if kind == (architecture, label_scale)]


def load_stored(path: PathLike | None = None, *, preset: str = "long") -> StoredRuns:
    """Open the stored runs of a preset. :doc:`/book/compositional-mnist` draws the paper's.

    Parameters
    ----------
    path
        A file that ``python -m systematicity.cmnist.store`` wrote. The default is the package's.
    preset
        Which of the package's files to open: ``"long"``, ``"wide"`` or ``"paper"``. A run whose
        ``preset.epochs`` is below that of the named preset has not finished.

    Returns
    -------
    StoredRuns
        The runs, and the command and hardware that made them.

    Examples
    --------
    >>> from systematicity import cmnist
    >>> run = cmnist.load_stored().select("split")[0]
    >>> run.relative_test_error[0]  # before training, for each head
    array([1., 1.])
    """
    file = SHIPPED[choice("preset", preset, SHIPPED)] if path is None else as_path("path", path)
    with naming(file):
        stored = read_stored(file)
        *runs, replay = (_run(row, stored.settings) for row in stored.runs)
    return StoredRuns(stored.command, stored.hardware, tuple(runs), replay)


def stored_census() -> Stored:
    """What the digit head's features answer to, at stages of the finished ``paper`` runs.

    Returns
    -------
    Stored
        ``.runs`` has a mapping for each ``"architecture"``, ``"seed"`` and ``"epoch"``. Its
        ``"histogram"`` sorts the features by the number of training images that turn them on, in
        the bins ``.settings["edges"]``. Among those that are ever on, ``"median"`` is the median
        of that number, and ``"one_number"`` the median share of a feature's activity that comes
        from its favourite number, which is that of the image that turns it on most. ``"spelled"``
        is the share of them whose three largest weights to the digit head spell that number.
        At epochs 20 and 300, ``"refitted"`` is the digits' test error with the best ridge readout,
        and ``"own_number"`` the share of test images whose most active feature favours theirs.
        The row of epoch 0 is a short example on the bundled digits, which the tests make again.

    Examples
    --------
    >>> from systematicity import cmnist
    >>> sorted({row["epoch"] for row in cmnist.stored_census().runs})
    [0, 20, 50, 100, 150, 200, 250, 300]
    """
    return read_stored(CENSUS)


def _run(row: Mapping[str, Any], settings: Mapping[str, Any]) -> Run:
    train, test = (
        Score(**{name.removeprefix(part): row[name] for name in row if name.startswith(part)})
        for part in ("train/", "test/")
    )
    preset = Preset(**{**settings, **row["changes"]})
    return Run(row["architecture"], preset, row["seed"], row["digits_hash"], train, test, {}, {})


def write_scores(path: Path, stored: StoredRuns, preset: Preset) -> None:
    """Write the file that :func:`load_stored` opens. A run notes how it differs from ``preset``."""
    rows = []
    for run in *stored.runs, stored.replay:
        row = {name: getattr(run, name) for name in ("architecture", "seed", "digits_hash")}
        row["changes"] = changes(run, preset)
        for part, score in ("train", run.train), ("test", run.test):
            row |= {f"{part}/{measure}": values for measure, values in vars(score).items()}
        rows.append(row)
    write_stored(path, Stored(stored.command, stored.hardware, asdict(preset), rows))


def changes(run: Run, preset: Preset) -> dict[str, Any]:
    """Where a run differs from a preset. One that was stopped counts the epochs that it ran."""
    settings = asdict(run.preset) | {"epochs": len(run.train.error) - 1}
    return {name: value for name, value in settings.items() if value != getattr(preset, name)}
