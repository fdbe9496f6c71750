"""Experiments: many trials of one model, each with its own data and first weights."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from systematicity._guards.arguments import instance, integer, integers
from systematicity._runs.progress import progress
from systematicity._runs.results import Labelled, ReadOnly, table
from systematicity._torch.models import state_of
from systematicity.tensor.plans import Model, Plan
from systematicity.tensor.tasks import NOUNS, POSITIONS, Task, sentence_task
from systematicity.tensor.training import Outcome, Protocol, Trial

if TYPE_CHECKING:
    import xarray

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
    #: Whether the trial was stopped because its loss had grown a thousandfold.
    #: Its three accuracies are then NaN.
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
        if weights := outcome.weights[epoch - last - 1] if epoch else outcome.start:
            for name, value in state_of(network).items():
                value.data = torch.tensor(weights[name])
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
        ``"tensor"``, ``"elman"``, ``"feedforward"``, or a class or function that returns a
        ``torch.nn.Module`` when called with no arguments. Each trial trains its own copy, in
        double precision on
        one-hot ``words[sequence, position, word]`` and ``question[sequence, position]``. It returns
        ``outputs[sequence, step, word]``, with a step for each word and a last one for the answer.
    tasks
        One :class:`Task` for each trial, all of one size.
    seed
        Decides the first weights and the order of training.
    protocol
        How to train. The default is the paper's, and suits outputs between −1 and 1.
    history
        Whether to keep the weights after every epoch.
    batch_size
        How many trials train together, which is far quicker. Round-off aside, it changes no
        result. The library's networks can do so, and yours train one at a time. To let them join,
        give their class the attribute ``stackable = True``. That is your word that ``forward``
        depends on nothing but its arguments, its parameters, its buffers and constants.
    executor
        Any ``concurrent.futures.Executor``, for which each batch of trials is one job.

    Returns
    -------
    Trials
        The scores and networks, in the order of ``tasks``. A trial that diverged scores NaN.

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
    plan = Plan(model, tasks[0], (len(tasks), len(tasks[0].train)), protocol, history, batch_size)
    return _collect(plan, plan.run(tasks, range(len(tasks)), seed, executor), seed=seed)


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
    plan = Plan(model, task(0, fewest), counts, protocol, history, batch_size)
    pairs = [(overlap, trial) for overlap in overlaps for trial in range(trials)]
    tasks = [task(overlap, sequences, trial=i) for overlap, i in progress(pairs, "tasks")]
    runs = plan.run(tasks, [trial for _, trial in pairs], seed, executor)
    settings = {"seed": seed, "sequences": sequences, "nouns": nouns, "positions": positions}
    return {
        overlap: _collect(plan, runs[i * trials : (i + 1) * trials], overlap=overlap, **settings)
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


def _collect(plan: Plan, runs: Sequence[tuple[Trial, Outcome]], **settings: Any) -> Trials:
    columns = {name: np.array([getattr(one, name) for _, one in runs]) for name in SCORES}
    settings |= {"model": plan.name, **asdict(plan.protocol)}
    return Trials(**columns, _runs=runs, _settings=tuple(settings.items()))
