"""Tasks in which a tuple of words is followed by a question about one position."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from systematicity._guards.arguments import instance, integer
from systematicity._guards.arrays import IntArray, frozen
from systematicity._guards.memory import require_memory
from systematicity._runs.results import ReadOnly

WORDS = ("Bill", "John", "Karen", "Mark", "Vivian", "calls", "chases", "loves")
NOUNS, VERBS, POSITIONS = 5, 3, 3
AGENT, ACTION, PATIENT = 0, 1, 2
TEST_SEQUENCES = 100


@dataclass(frozen=True, eq=False)
class Sequences(ReadOnly):
    """Sentences, each with one question.

    Parameters
    ----------
    words
        ``words[sequence, position]`` holds word numbers, from 0.
    questions
        ``questions[sequence]`` is the position asked about, from 0.
    vocabulary
        How many words there are.

    Examples
    --------
    >>> from systematicity import tensor
    >>> asked = tensor.Sequences(words=[[1, 7, 3]], questions=[2])  # John loves Mark. Patient?
    >>> tensor.WORDS[asked.answers[0]]
    'Mark'
    """

    words: IntArray
    questions: IntArray
    vocabulary: int = len(WORDS)

    def __post_init__(self) -> None:
        object.__setattr__(self, "vocabulary", integer("vocabulary", self.vocabulary, 1))
        words = _indices("words", self.words, 2, self.vocabulary)
        questions = _indices("questions", self.questions, 1, words.shape[1])
        if len(words) != len(questions):
            raise ValueError(
                f"words has {len(words)} rows and questions has {len(questions)}: "
                "give one question for each sentence"
            )
        object.__setattr__(self, "words", words)
        object.__setattr__(self, "questions", questions)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def answers(self) -> IntArray:
        """The word that each question asks for."""
        return self.words[np.arange(len(self)), self.questions]

    def encode(self) -> tuple[Tensor, Tensor, Tensor]:
        """The sequences as one-hot tensors in double precision.

        Returns
        -------
        words : Tensor
            ``[sequence, position, word]``.
        questions : Tensor
            ``[sequence, position]``.
        targets : Tensor
            ``[sequence, step, word]``: each word in turn, and then the answer.

        Examples
        --------
        >>> from systematicity import tensor
        >>> words, questions, targets = tensor.Sequences([[1, 7, 3]], [2]).encode()
        >>> targets.argmax(-1)
        tensor([[1, 7, 3, 3]])
        """
        positions = self.words.shape[1]
        size = 8 * len(self) * (positions + 1) * (self.vocabulary + 1)
        require_memory(size, "Encoding the sequences", "use fewer sequences or words")
        targets = _one_hot(np.column_stack([self.words, self.answers]), self.vocabulary)
        return targets[:, :-1].clone(), _one_hot(self.questions, positions), targets


@dataclass(frozen=True, eq=False)
class Task:
    """Sequences to ``train`` on and to ``test`` on, and a control.

    Parameters
    ----------
    train, test
        :class:`Sequences` with one vocabulary and one length of sentence.
    seen
        The control: questions about sentences of the kind met in training.

    Examples
    --------
    >>> from systematicity import tensor
    >>> heard = tensor.Sequences([[0, 1], [0, 1]], questions=[0, 1], vocabulary=2)
    >>> swapped = tensor.Sequences([[1, 0]], questions=[0], vocabulary=2)
    >>> len(tensor.Task(train=heard, test=swapped, seen=heard).train)
    2
    """

    train: Sequences
    test: Sequences
    seen: Sequences

    def __post_init__(self) -> None:
        parts = [instance(name, part, Sequences) for name, part in vars(self).items()]
        if len({(part.vocabulary, part.words.shape[1]) for part in parts}) > 1:
            raise ValueError("train, test and seen must share one vocabulary and sentence length")


def pair_task(objects: int = 5, overlap: int = 4) -> Task:
    """Recall the first or second member of an ordered pair.

    This is the task of :doc:`/book/weight-independence`.

    Parameters
    ----------
    objects
        How many objects there are.
    overlap
        Objects below this number are trained in both positions, and the rest only in the first.

    Returns
    -------
    Task
        Training has every allowed pair, with both questions. The test asks for the second member
        of every other pair.

    Examples
    --------
    >>> from systematicity import tensor
    >>> tensor.pair_task(objects=3, overlap=2).test.words.tolist()
    [[0, 2], [1, 2], [2, 2]]
    """
    objects = integer("objects", objects, 2)
    overlap = integer("overlap", overlap, 1, objects - 1)
    require_memory(150 * objects**2, "The pair task", "use fewer objects")
    first, second, questions = np.indices((objects, objects, 2)).reshape(3, -1)
    pairs = np.column_stack([first, second])
    train, test = (
        Sequences(pairs[rows], questions[rows], objects)
        for rows in (second < overlap, (second >= overlap) & (questions == 1))
    )
    return Task(train, test, seen=train)


def sentence_task(
    overlap: int,
    sequences: int = 20,
    *,
    seed: int = 0,
    trial: int = 0,
    nouns: int = NOUNS,
    positions: int = POSITIONS,
) -> Task:
    """Recall the agent, action or patient of a sentence such as *John loves Mark*.

    This is the task of :doc:`/book/tensor-recurrent-network`, and :doc:`/book/scan` enlarges it.

    Parameters
    ----------
    overlap
        How many nouns training has in every noun position. Each of the others is kept out of one
        position, and they are divided among the positions as evenly as possible.
    sequences
        How many training sequences there are. Every verb, question and allowed combination of
        noun and position occurs at least once.
    seed, trial
        Each pair of these gives an independent task.
    nouns
        How many nouns there are. They are numbered from 0, and the three verbs follow.
    positions
        The length of a sentence. Its second word is the verb, and all the others are nouns.

    Returns
    -------
    Task
        The 100 test sequences are drawn uniformly from all those whose answer is a noun that
        training never had in that position. At full overlap there is no such noun, and they are
        drawn from all questions about a noun.

    Examples
    --------
    >>> from systematicity import tensor
    >>> agents, _, patients = tensor.sentence_task(overlap=2).train.words.T
    >>> len(set(agents) & set(patients))
    2
    >>> tensor.sentence_task(10, sequences=200, nouns=20, positions=5).train.words.shape
    (200, 5)
    """
    nouns, positions = integer("nouns", nouns, 2), integer("positions", positions, POSITIONS)
    overlap = integer("overlap", overlap, 0, nouns)
    sequences = integer("sequences", sequences, max(nouns, positions))
    size = 32 * positions * (sequences + 2 * TEST_SEQUENCES)
    size += 500 * nouns**2 if positions == POSITIONS else 0
    require_memory(size, "The sentence task", "use fewer sequences, nouns or positions")
    key = (integer("trial", trial), overlap)
    random = np.random.default_rng(np.random.SeedSequence(integer("seed", seed), spawn_key=key))

    # allowed[position] lists the words that training may have there.
    shared, others = np.split(random.permutation(nouns), [overlap])
    groups = np.array_split(others, positions - 1)
    barred = np.roll(random.permutation(len(groups)), -1)
    allowed = [np.concatenate([shared, *groups[:i], *groups[i + 1 :]]) for i in barred]
    allowed.insert(ACTION, np.arange(nouns, nouns + VERBS))

    def covering(values: IntArray) -> IntArray:
        rest = random.choice(values, sequences - len(values))
        return random.permutation(np.concatenate([values, rest]))

    words = np.column_stack([covering(values) for values in allowed])
    train = Sequences(words, covering(np.arange(positions)), nouns + VERBS)
    draw = _draw_from_list if positions == POSITIONS else _draw_word_by_word
    test = draw(random, allowed, nouns, unseen=overlap < nouns)
    return Task(train, test, seen=draw(random, allowed, nouns, unseen=False))


def _draw_from_list(
    random: np.random.Generator, allowed: list[IntArray], nouns: int, *, unseen: bool
) -> Sequences:
    """List every question about a noun in a sentence of three words, and draw from the list."""
    agent, verb, patient, asks_agent = np.indices((nouns, VERBS, nouns, 2)).reshape(4, -1)
    old_agent, old_patient = np.isin(agent, allowed[AGENT]), np.isin(patient, allowed[PATIENT])
    suits = ~np.where(asks_agent, old_agent, old_patient) if unseen else old_agent & old_patient
    rows = random.choice(np.flatnonzero(suits), TEST_SEQUENCES)
    words = np.column_stack([agent, nouns + verb, patient])
    return Sequences(words[rows], np.where(asks_agent, AGENT, PATIENT)[rows], nouns + VERBS)


def _draw_word_by_word(
    random: np.random.Generator, allowed: list[IntArray], nouns: int, *, unseen: bool
) -> Sequences:
    """Draw in the same proportions from longer sentences, which are too many to list."""
    every_noun, places = np.arange(nouns), np.delete(np.arange(len(allowed)), ACTION)
    choices = [every_noun if unseen and p != ACTION else old for p, old in enumerate(allowed)]
    words = np.column_stack([random.choice(values, TEST_SEQUENCES) for values in choices])
    if unseen:
        new = [(p, noun) for p in places for noun in np.setdiff1d(every_noun, allowed[p])]
        questions, answers = random.choice(new, TEST_SEQUENCES).T
        words[np.arange(TEST_SEQUENCES), questions] = answers
    else:
        questions = random.choice(places, TEST_SEQUENCES)
    return Sequences(words, questions, nouns + VERBS)


def _indices(name: str, values: object, axes: int, limit: int) -> IntArray:
    allowed = f"{name} must be a non-empty {axes}-D array of integers from 0 to {limit - 1}"
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{allowed}, but its rows differ in length") from None
    except (TypeError, RuntimeError):  # torch will not convert them
        raise TypeError(f"{allowed}, but is sparse, has gradients or is not on the CPU") from None
    if array.ndim != axes or array.size == 0:
        raise ValueError(f"{allowed}, but has shape {array.shape}")
    if array.dtype.kind not in "iu":
        raise TypeError(f"{allowed}, but has type {array.dtype}")
    if array.min() < 0 or array.max() >= limit:
        raise ValueError(f"{allowed}, but runs from {array.min()} to {array.max()}")
    return frozen(array.astype(np.int64))


def _one_hot(indices: IntArray, size: int) -> Tensor:
    return torch.from_numpy((indices[..., None] == np.arange(size)).astype(np.float64))
