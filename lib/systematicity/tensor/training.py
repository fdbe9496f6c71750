"""Training and scoring, for many independent trials at once."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from systematicity._guards.arguments import choice, flag, instance, integer, number
from systematicity._guards.divergence import BLOW_UP
from systematicity._runs import generators
from systematicity._runs.progress import progress
from systematicity._torch.models import Model, build, evaluating, precision, seeded
from systematicity.tensor.networks import NETWORKS
from systematicity.tensor.stack import Alone, Stack, Weights, stackable
from systematicity.tensor.tasks import Sequences, Task


@dataclass(frozen=True)
class Protocol:
    """How each trial is trained, and when it stops. The defaults are the paper's.

    Parameters
    ----------
    learning_rate
        The size of a step. Adam needs far less than the default: try 0.003.
    tolerance
        A trial has converged, and stops, when an epoch ends with every output for every training
        sequence within this distance of its target.
    max_epochs
        A trial gives up after this many epochs.
    auto_associate
        Whether each word must be repeated as it is heard. If not, only the answer has a target.
    optimizer
        ``"sgd"`` for plain gradient descent, or ``"adam"``, with torch's default constants.
    loss
        ``"squared"`` is ½ Σ (output − target)², over the steps and units of a sequence.
        ``"cross_entropy"`` is −Σ log softmax(output)[target], over its steps. The outputs are then
        logits, and ``tolerance`` and the 0.5 criterion apply to their softmax.
    minibatch
        Sequences in each update, which descends on the mean of their losses. The last update of
        an epoch takes those that are left.

    Examples
    --------
    >>> from systematicity import tensor
    >>> modern = tensor.Protocol(0.003, optimizer="adam", loss="cross_entropy", minibatch=20)
    >>> modern.tolerance
    0.4
    """

    learning_rate: float = 0.1
    tolerance: float = 0.4
    max_epochs: int = 100
    auto_associate: bool = True
    _: KW_ONLY
    optimizer: str = "sgd"
    loss: str = "squared"
    minibatch: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "learning_rate", number("learning_rate", self.learning_rate))
        object.__setattr__(self, "tolerance", number("tolerance", self.tolerance))
        object.__setattr__(self, "max_epochs", integer("max_epochs", self.max_epochs, 1))
        object.__setattr__(self, "auto_associate", flag("auto_associate", self.auto_associate))
        object.__setattr__(self, "minibatch", integer("minibatch", self.minibatch, 1))
        choice("optimizer", self.optimizer, ("sgd", "adam"))
        choice("loss", self.loss, ("squared", "cross_entropy"))


@dataclass(frozen=True)
class Trial:
    """A model and a task, with the seed of its first weights and of its order of training."""

    model: Model
    task: Task
    seed: int

    @property
    def is_ours(self) -> bool:
        """Whether the model is a class of the library, whose networks are always new and plain."""
        return isinstance(self.model, partial) and self.model.func in NETWORKS.values()

    def network(self) -> nn.Module:
        if self.is_ours:
            with seeded(self.seed):
                return self.model()
        return build(self.model, self.seed).network.double()

    def orders(self) -> Iterator[list[int]]:
        random = np.random.default_rng(self.seed)
        while True:
            yield random.permutation(len(self.task.train)).tolist()


@dataclass
class Outcome:
    """What became of a trial. ``weights`` has one entry per epoch, or only the last."""

    converged: bool = False
    diverged: bool = False
    epochs: int = 0
    max_accuracy: float = np.nan
    half_accuracy: float = np.nan
    seen_accuracy: float = np.nan
    weights: list[Weights] = field(default_factory=list)
    start: Weights | None = None  # the user's function may make other first weights later


def train(trials: Sequence[Trial], protocol: Protocol, history: bool) -> list[Outcome]:
    """Train each trial until it stops, and score it. Finished trials leave the batch."""
    networks = [trial.network() for trial in trials]
    if len(trials) > 1 and not (trials[0].is_ours or stackable(networks)):
        return [train([trial], protocol, history)[0] for trial in trials]
    stack = Stack(networks) if len(trials) > 1 else Alone(networks[0])
    data = _encode([trial.task.train for trial in trials])
    outcomes = [Outcome(start=stack.weights(row)) for row in range(len(trials))]
    orders = [trial.orders() for trial in trials]
    active = torch.arange(len(trials))

    # Only a network that trains alone draws random numbers, as dropout does.
    with seeded(trials[0].seed + 1), torch.enable_grad():
        with generators.borrowed():
            silence = _losses(torch.zeros_like(data[2]), data[2], protocol)
            limits = BLOW_UP * torch.maximum(_errors(stack, protocol, data)[0], silence)
        for epoch in progress(range(1, protocol.max_epochs + 1), "epochs"):
            order = torch.tensor([next(orders[i]) for i in active.tolist()])
            _train_epoch(stack, protocol, [part[active[:, None], order] for part in data])
            losses, worst = _errors(stack, protocol, [part[active] for part in data])
            converged, diverged = worst < protocol.tolerance, ~(losses < limits[active])
            going = ~converged & ~diverged & (epoch < protocol.max_epochs)
            for row, outcome in enumerate(outcomes[i] for i in active.tolist()):
                outcome.converged, outcome.diverged = bool(converged[row]), bool(diverged[row])
                outcome.epochs = epoch
                if history or not going[row]:
                    outcome.weights.append(stack.weights(row))
            if not going.any():
                break
            if isinstance(stack, Stack):
                stack.keep(going)
            active = active[going]

        if isinstance(stack, Stack):
            stack.load([outcome.weights[-1] for outcome in outcomes])
        logits = protocol.loss == "cross_entropy"
        maximum, half = _score(stack, _encode([trial.task.test for trial in trials]), logits)
        seen, _ = _score(stack, _encode([trial.task.seen for trial in trials]), logits)
    for outcome, *scores in zip(outcomes, maximum, half, seen, strict=True):
        if not outcome.diverged:
            outcome.max_accuracy, outcome.half_accuracy, outcome.seen_accuracy = scores
    return outcomes


def _train_epoch(stack: Stack | Alone, protocol: Protocol, shuffled: Sequence[Tensor]) -> None:
    """One pass through the words, questions and targets, which are ``[trial, sequence, …]``."""
    minibatches = (part.split(protocol.minibatch, dim=1) for part in shuffled)
    for words, questions, targets in zip(*minibatches, strict=True):
        loss = _losses(stack(words, questions), targets, protocol).sum()
        stack.descend(loss, protocol.learning_rate, protocol.optimizer)


def _losses(outputs: Tensor, targets: Tensor, protocol: Protocol) -> Tensor:
    """Each network's loss, as a mean over its sequences."""
    if protocol.loss == "cross_entropy":
        losses = -targets * outputs.log_softmax(-1)
    else:
        losses = (outputs - targets).square() / 2
    return _with_targets(losses, protocol).sum((1, 2, 3)) / targets.shape[1]


def _errors(
    stack: Stack | Alone, protocol: Protocol, data: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """For each network, its loss, and the largest distance of any output from its target."""
    words, questions, targets = data
    with evaluating(stack.template):
        outputs = stack(words, questions)
    said = outputs.softmax(-1) if protocol.loss == "cross_entropy" else outputs
    worst = _with_targets(said - targets, protocol).abs().flatten(1).amax(1)
    return _losses(outputs, targets, protocol), worst


def _with_targets(values: Tensor, protocol: Protocol) -> Tensor:
    """The steps of ``values[trial, sequence, step, word]`` that are trained."""
    return values if protocol.auto_associate else values[:, :, -1:]


def score(network: nn.Module, sequences: Sequences, *, logits: bool = False) -> tuple[float, float]:
    """The fractions of questions answered correctly, by the paper's two criteria.

    Parameters
    ----------
    network
        A module as :func:`experiment` describes. It is run in evaluation mode, so with no dropout,
        and its inputs take the precision of its weights.
    sequences
        The sentences and their questions.
    logits
        Whether to take the softmax of the outputs first, as for a network that was trained with
        cross-entropy.

    Returns
    -------
    maximum : float
        By the maximum criterion, the right word's unit must be more active than every other.
    half : float
        By the 0.5 criterion, every output must be within 0.5 of its target.

    Examples
    --------
    >>> from systematicity import tensor
    >>> trials = tensor.overlap_experiment("tensor", overlap=5, trials=1)
    >>> tensor.score(trials.network(0), trials.task(0).train)
    (1.0, 1.0)
    """
    encoded = _encode([instance("sequences", sequences, Sequences)])
    data = [part.to(precision(instance("network", network, nn.Module))) for part in encoded]
    maximum, half = _score(Alone(network), data, flag("logits", logits))
    return maximum[0], half[0]


def _score(
    stack: Stack | Alone, data: Sequence[Tensor], logits: bool
) -> tuple[list[float], list[float]]:
    words, questions, targets = data
    with evaluating(stack.template):
        answers, targets = stack(words, questions)[:, :, -1], targets[:, :, -1]
    if logits:
        answers = answers.softmax(-1)
    # Strict comparisons make a tie a wrong answer.
    best_wrong = answers.masked_fill(targets == 1, -torch.inf).amax(-1)
    largest = (answers * targets).sum(-1) > best_wrong
    close = ((answers - targets).abs() < 0.5).all(-1)
    return largest.double().mean(-1).tolist(), close.double().mean(-1).tolist()


def _encode(sequences: Sequence[Sequences]) -> list[Tensor]:
    return [torch.stack(parts) for parts in zip(*(s.encode() for s in sequences), strict=True)]
