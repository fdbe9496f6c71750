"""How the trials of an experiment are built, batched and run."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from systematicity._guards.arguments import choice, flag, instance, integer
from systematicity._guards.memory import require_memory
from systematicity._guards.warnings import warn
from systematicity._torch.models import (
    Learner,
    build,
    require_shape,
    require_variety,
    seeded,
    state_of,
    train_each,
)
from systematicity.tensor.networks import NETWORKS
from systematicity.tensor.stack import Stack, stackable
from systematicity.tensor.tasks import Task
from systematicity.tensor.training import Outcome, Protocol, Trial, train

Model = str | Callable[[], nn.Module]


class Plan:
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
        make: Any = NETWORKS[choice("model", model, NETWORKS)] if isinstance(model, str) else model
        ours = make in NETWORKS.values()
        words, positions = example.train.vocabulary, example.train.words.shape[1]
        self.model = partial(make, words, words, positions) if ours else make
        self.protocol = instance("protocol", protocol, Protocol)
        self.history = flag("history", history)
        self.size = min(integer("batch_size", size, 1), trials)

        network = Trial(self.model, example, 0).network()
        self.name = type(network).__name__
        if not _runs_in_a_stack(network, example):
            self.size = 1
        way_out = "use fewer trials or sequences, a smaller batch_size, or no history"
        require_memory(self._bytes(network, example, trials, sequences), "The experiment", way_out)

    def _bytes(self, network: nn.Module, example: Task, trials: int, sequences: int) -> int:
        """Memory for what every trial keeps, and for the batch that is training."""
        state = state_of(network).values()
        weights = sum(8 * value.numel() + 150 for value in state)
        units = example.train.vocabulary + sum(len(value) for value in state if value.ndim > 1)
        steps = example.train.words.shape[1] + 1
        rows = max(sequences, len(example.test), len(example.seen))

        snapshots = 1 + (self.protocol.max_epochs if self.history else 1)
        kept = snapshots * weights + 8 * steps * 3 * rows
        copies = 8 if self.protocol.optimizer == "adam" else 4
        working = copies * weights + 32 * steps * units * rows
        return int(trials * kept + self.size * working)

    def run(
        self, tasks: Sequence[Task], numbers: Iterable[int], seed: int, executor: Executor | None
    ) -> list[tuple[Trial, Outcome]]:
        """Train a network on each task. Its number, with ``seed``, gives it a seed of its own."""
        seeds = (np.random.SeedSequence(integer("seed", seed), spawn_key=(i,)) for i in numbers)
        trials = [
            Trial(self.model, task, int(own.generate_state(1)[0]))
            for task, own in zip(tasks, seeds, strict=True)
        ]
        self._require_variety(trials)
        batches = [trials[i : i + self.size] for i in range(0, len(trials), self.size)]
        job = partial(train, protocol=self.protocol, history=self.history)
        outcomes = [one for batch in train_each(job, batches, executor) for one in batch]
        if diverged := sum(outcome.diverged for outcome in outcomes):
            warn(
                f"{diverged} of {len(outcomes)} trials diverged, so their scores are NaN. Lower "
                f"learning_rate from {self.protocol.learning_rate:g}. A model with unbounded "
                "outputs, such as a transformer, does well with protocol=Protocol(0.003, "
                'optimizer="adam", loss="cross_entropy", minibatch=20)'
            )
        return list(zip(trials, outcomes, strict=True))

    def _require_variety(self, trials: list[Trial]) -> None:
        """Trials on one task, with no minibatches, may differ in nothing."""
        first = trials[0].task

        def rehearse(learner: Learner) -> torch.Tensor:
            with learner.training():
                outputs: torch.Tensor = learner.network.double()(*first.train.encode()[:2])
                return outputs

        if self.protocol.minibatch >= len(first.train) and all(t.task is first for t in trials):
            require_variety([build(self.model, trial.seed) for trial in trials], rehearse)


def _runs_in_a_stack(network: nn.Module, example: Task) -> bool:
    """Raise unless a network suits the task, and say whether it can train beside others."""
    words, questions, targets = (part[:2] for part in example.train.encode())
    _, positions, vocabulary = words.shape
    try:
        with seeded(0):
            outputs = network(words, questions)
    except RuntimeError as error:
        raise ValueError(
            f"{type(network).__name__} fails on this task ({error}): give it {vocabulary} inputs "
            f"and outputs and {positions} positions, as with functools.partial"
        ) from error
    axes = "[sequence, step, word], with a step for each word and one for the answer"
    require_shape(network, outputs, targets.shape, axes)
    if stackable([network]):
        with suppress(RuntimeError):  # torch.vmap refuses dropout, and some other layers
            Stack([network] * 2)(torch.stack([words] * 2), torch.stack([questions] * 2))
            return True
    return False
