"""Experiments: many trials of one model, each with its own data and first weights."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from systematicity._guards.arguments import choice, flag, instance, integer, integers
from systematicity._guards.memory import require_memory
from systematicity._guards.warnings import warn
from systematicity._runs.progress import progress
from systematicity._runs.results import Labelled, ReadOnly, table
from systematicity._runs.sweep import sweep
from systematicity._torch.models import build, require_shape, share_weights, state_of
from systematicity._torch.seeds import seeded
from systematicity.tensor.networks import Elman, Feedforward, TensorRecurrent
from systematicity.tensor.stack import Stack
from systematicity.tensor.tasks import NOUNS, POSITIONS, Task, sentence_task
from systematicity.tensor.training import Outcome, Protocol, Trial, train

if TYPE_CHECKING:
    import xarray

Model = str | Callable[[], nn.Module]
NETWORKS = {"tensor": TensorRecurrent, "elman": Elman, "feedforward": Feedforward}
PAPER = Protocol()
BATCH_SIZE = 512
SCORES = ("max_accuracy", "half_accuracy", "seen_accuracy", "converged", "diverged", "epochs")


@dataclass(frozen=True, eq=False)
class Trials(ReadOnly):
    """The results of an experiment. Each array has one entry per trial, converged or not.

    Examples
    --------
    >>> from systematicity import tensor
    >>> trials = tensor.overlap_experiment(trials=2, protocol=tensor.Protocol(max_epochs=1))
    >>> trials.epochs.tolist(), trials.converged.tolist(), trials.diverged.tolist()
    ([1, 1], [False, False], [False, False])
    """

    #: Fraction of test questions right by the maximum criterion.
    max_accuracy: NDArray[np.float64]
    #: Fraction of test questions right by the 0.5 criterion.
    half_accuracy: NDArray[np.float64]
    #: Fraction of questions about seen combinations right by the maximum criterion.
    seen_accuracy: NDArray[np.float64]
    #: Whether the trial fitted its training set.
    converged: NDArray[np.bool_]
    #: Epochs of training.
    epochs: NDArray[np.int64]
    _runs: Sequence[tuple[Trial, Outcome]] = field(repr=False)
    #: Whether the trial's outputs overflowed, which stops it, or ended over a million from their
    #: targets. Its scores then say nothing about the model.
    diverged: NDArray[np.bool_] = field(kw_only=True, default_factory=lambda: np.zeros(0, bool))
    _settings: tuple[tuple[str, Any], ...] = field(kw_only=True, default=(), repr=False)

    def to_xarray(self) -> "xarray.Dataset":
        """The arrays along an axis named ``trial``, with the experiment's settings."""
        arrays: Labelled = {name: (("trial",), getattr(self, name)) for name in SCORES}
        return table(arrays, {"trial": (("trial",), range(len(self._runs)))}, dict(self._settings))

    def task(self, trial: int) -> Task:
        """The :class:`Task` that trial number ``trial`` was trained and tested on."""
        return self._run(trial)[0].task

    def orders(self, trial: int) -> Iterator[list[int]]:
        """For each epoch in turn, the order in which ``trial`` met its training sequences."""
        return self._run(trial)[0].orders()

    def network(self, trial: int, epoch: int | None = None) -> nn.Module:
        """A copy of one trial's network after ``epoch`` epochs, or when it stopped if sooner.

        Parameters
        ----------
        trial
            The trial's number, from 0.
        epoch
            By default, the last. Epochs between 0 and the last are kept only by an experiment
            with ``history=True``.

        Returns
        -------
        torch.nn.Module
            In double precision and in evaluation mode.

        Examples
        --------
        >>> from systematicity import tensor
        >>> trials = tensor.overlap_experiment(trials=1, protocol=tensor.Protocol(max_epochs=1))
        >>> type(trials.network(0, epoch=0)).__name__
        'TensorRecurrent'
        """
        start, outcome = self._run(trial)
        last = outcome.epochs
        epoch = last if epoch is None else min(integer("epoch", epoch), last)
        if 0 < epoch <= last - len(outcome.weights):
            raise ValueError(f"epoch={epoch} was not kept: run the experiment with history=True")
        network = start.network().eval()
        if epoch > 0:
            for name, value in state_of(network).items():
                value.data = torch.tensor(outcome.weights[epoch - last - 1][name])
        return network

    def _run(self, trial: int) -> tuple[Trial, Outcome]:
        return self._runs[integer("trial", trial, 0, len(self._runs) - 1)]


def experiment(
    model: Model,
    tasks: Iterable[Task],
    seed: int = 0,
    *,
    protocol: Protocol = PAPER,
    history: bool = False,
    batch_size: int = BATCH_SIZE,
    executor: Executor | None = None,
) -> Trials:
    """Train and test one fresh network on each of ``tasks``.

    Parameters
    ----------
    model
        ``"tensor"``, ``"elman"``, ``"feedforward"``, or a class or function that returns a new
        ``torch.nn.Module`` when called with no arguments. The module is run in double precision on
        one-hot ``words[sequence, position, word]`` and ``question[sequence, position]``. It returns
        ``outputs[sequence, step, word]``, with a step for each word and a last one for the answer.
        Trials train together only if they differ in nothing but parameters and buffers.
    tasks
        One :class:`Task` for each trial, all of one size.
    seed
        Decides the first weights and the order of training.
    protocol
        How to train. A transformer needs Adam and cross-entropy: see :doc:`/book/scan`.
    history
        Whether to keep the weights after every epoch.
    batch_size
        How many trials train together. Round-off aside, it changes no result. A model that
        ``torch.vmap`` cannot run is trained one trial at a time, with a warning.
    executor
        Any ``concurrent.futures.Executor``, for which each batch of trials is one job.

    Returns
    -------
    Trials
        The scores and networks, in the order of ``tasks``. If any diverged, there is a warning.

    Examples
    --------
    >>> from systematicity import tensor
    >>> brief = tensor.Protocol(max_epochs=1)
    >>> tensor.experiment("elman", [tensor.pair_task()] * 3, protocol=brief).max_accuracy.shape
    (3,)
    """
    tasks = [instance("each of tasks", task, Task) for task in instance("tasks", tasks, Iterable)]
    sizes = {(t.train.vocabulary, t.train.words.shape, len(t.test), len(t.seen)) for t in tasks}
    if len(sizes) != 1:
        raise ValueError(f"tasks has {len(sizes)} sizes of task: give one or more, of one size")
    plan = _Plan(model, tasks[0], (len(tasks), len(tasks[0].train)), protocol, history, batch_size)
    return plan.collect(plan.run(tasks, range(len(tasks)), seed, executor), seed=seed)


def overlap_sweep(
    model: Model = "tensor",
    overlaps: Iterable[int] | None = None,
    trials: int = 30,
    seed: int = 0,
    *,
    sequences: int = 20,
    nouns: int = NOUNS,
    positions: int = POSITIONS,
    protocol: Protocol = PAPER,
    history: bool = False,
    batch_size: int = BATCH_SIZE,
    executor: Executor | None = None,
) -> dict[int, Trials]:
    """The paper's Figure 2: many trials of :func:`sentence_task` at each overlap.

    Parameters
    ----------
    model, protocol, history, batch_size, executor
        As for :func:`experiment`. All the overlaps train together.
    overlaps
        By default, every one from 0 to ``nouns``.
    trials
        How many trials to run at each overlap.
    seed
        With the same seed, every model meets the same tasks.
    sequences, nouns, positions
        The size of each task, as for :func:`sentence_task`.

    Returns
    -------
    dict of int to Trials
        The results at each overlap. See :doc:`/book/tensor-recurrent-network`.

    Examples
    --------
    >>> from systematicity import tensor
    >>> list(tensor.overlap_sweep("elman", trials=2, protocol=tensor.Protocol(max_epochs=1)))
    [0, 1, 2, 3, 4, 5]
    """
    nouns, positions = integer("nouns", nouns, 2), integer("positions", positions, POSITIONS)
    overlaps = integers("overlaps", range(nouns + 1) if overlaps is None else overlaps)
    overlaps = [integer("overlaps", value, 0, nouns) for value in overlaps]
    trials, fewest = integer("trials", trials, 1), max(nouns, positions)
    sequences = integer("sequences", sequences, fewest)
    task = partial(sentence_task, seed=seed, nouns=nouns, positions=positions)

    counts = (len(overlaps) * trials, sequences)
    plan = _Plan(model, task(0, fewest), counts, protocol, history, batch_size)
    pairs = [(overlap, trial) for overlap in overlaps for trial in range(trials)]
    tasks = [task(overlap, sequences, trial=i) for overlap, i in progress(pairs, "tasks")]
    runs = plan.run(tasks, [trial for _, trial in pairs], seed, executor)
    settings = {"seed": seed, "sequences": sequences, "nouns": nouns, "positions": positions}
    return {
        overlap: plan.collect(runs[i * trials : (i + 1) * trials], overlap=overlap, **settings)
        for i, overlap in enumerate(overlaps)
    }


def overlap_experiment(
    model: Model = "tensor", overlap: int = 0, trials: int = 30, seed: int = 0, **options: Any
) -> Trials:
    """Phillips's test of strong systematicity: one overlap of :func:`overlap_sweep`.

    Parameters
    ----------
    model
        As for :func:`experiment`.
    overlap
        How many nouns training has in both the agent's and the patient's position.
    trials, seed, **options
        As for :func:`overlap_sweep`.

    Returns
    -------
    Trials
        Accuracies are on unseen combinations of noun and position. At full overlap, where none is
        unseen, they are on all questions about a noun.

    Examples
    --------
    >>> from systematicity import tensor
    >>> tensor.overlap_experiment("tensor", overlap=5, trials=2).converged.tolist()
    [True, True]
    """
    overlap = integer("overlap", overlap, 0, integer("nouns", options.get("nouns", NOUNS), 2))
    return overlap_sweep(model, [overlap], trials, seed, **options)[overlap]


class _Plan:
    """How to run trials like ``example``, settled before any of them is built."""

    def __init__(
        self,
        model: Model,
        example: Task,
        counts: tuple[int, int],
        protocol: Protocol,
        history: bool,
        size: int,
    ) -> None:
        trials, sequences = counts
        self.model = _builder(model, example)
        self.protocol = instance("protocol", protocol, Protocol)
        self.history = flag("history", history)
        self.size = min(integer("batch_size", size, 1), trials)

        network = Trial(self.model, example, 0).network()
        self.name = type(network).__name__
        way_out = "use fewer trials or sequences, a smaller batch_size, or no history"
        require_memory(self._bytes(network, example, trials, sequences), "The experiment", way_out)
        self._try(network, example)

    def _bytes(self, network: nn.Module, example: Task, trials: int, sequences: int) -> int:
        """Memory for what every trial keeps, and for the batch that is training."""
        state = state_of(network).values()
        weights = sum(8 * value.numel() + 150 for value in state)
        units = example.train.vocabulary + sum(len(value) for value in state if value.ndim > 1)
        steps = example.train.words.shape[1] + 1
        rows = max(sequences, len(example.test), len(example.seen))

        snapshots = self.protocol.max_epochs if self.history else 1
        kept = snapshots * weights + 8 * steps * 3 * rows
        copies = 8 if self.protocol.optimizer == "adam" else 4
        working = copies * weights + 32 * steps * units * rows
        return int(trials * kept + self.size * working)

    def _try(self, network: nn.Module, example: Task) -> None:
        words, questions, targets = (part[:2] for part in example.train.encode())
        with seeded(0):
            outputs = network(words, questions)
        axes = "[sequence, step, word], with a step for each word and one for the answer"
        require_shape(network, outputs, targets.shape, axes)
        if self.size > 1:
            try:
                stack = Stack([network] * 2)
                for _ in range(2):  # what one call leaves in a plain attribute may break the next
                    stack(torch.stack([words] * 2), torch.stack([questions] * 2))
            except RuntimeError as error:
                message = f"model trains one trial at a time, as torch.vmap cannot run it: {error}"
                warn(message, UserWarning)
                self.size = 1

    def run(
        self, tasks: Sequence[Task], numbers: Iterable[int], seed: int, executor: Executor | None
    ) -> list[tuple[Trial, Outcome]]:
        seeds = (np.random.SeedSequence(integer("seed", seed), spawn_key=(i,)) for i in numbers)
        trials = [
            Trial(self.model, task, int(own.generate_state(1)[0]))
            for task, own in zip(tasks, seeds, strict=True)
        ]
        batches = [trials[i : i + self.size] for i in range(0, len(trials), self.size)]
        job = partial(train, protocol=self.protocol, history=self.history)
        outcomes = [one for batch in sweep(job, batches, executor=executor) for one in batch]
        if diverged := sum(outcome.diverged for outcome in outcomes):
            warn(
                f"{diverged} of {len(outcomes)} trials diverged (see Trials.diverged), so their "
                f"scores say nothing about the model. Lower learning_rate from "
                f"{self.protocol.learning_rate:g}. A model with unbounded outputs, such as a "
                'transformer, does well with protocol=Protocol(0.003, optimizer="adam", '
                'loss="cross_entropy", minibatch=20)'
            )
        return list(zip(trials, outcomes, strict=True))

    def collect(self, runs: Sequence[tuple[Trial, Outcome]], **settings: Any) -> Trials:
        columns = {name: np.array([getattr(one, name) for _, one in runs]) for name in SCORES}
        settings |= {"model": self.name, **asdict(self.protocol)}
        return Trials(**columns, _runs=runs, _settings=tuple(settings.items()))


def _builder(model: Model, example: Task) -> Callable[[], nn.Module]:
    """A function that makes a new network for tasks like ``example``."""
    words, positions = example.train.vocabulary, example.train.words.shape[1]
    if isinstance(model, str):
        return partial(NETWORKS[choice("model", model, NETWORKS)], words, words, positions)
    if not share_weights([build(model, seed).network for seed in range(2)]):
        return model
    warn(
        "model returns the same weights each time, so every trial starts from a copy of them. If "
        "that is meant, use lambda: copy.deepcopy(network); if not, make the layers in the call",
        UserWarning,
    )
    return partial(_copy_of, model)


def _copy_of(model: Callable[[], nn.Module]) -> nn.Module:
    return copy.deepcopy(model())
