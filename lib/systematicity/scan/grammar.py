"""The SCAN language of Lake and Baroni (2018), and its splits. Nothing here needs torch."""

import gzip
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product

from systematicity._guards.arguments import choice, instance
from systematicity._guards.files import PathLike, as_path, naming
from systematicity._guards.warnings import warn

#: The tokens of commands. A model sees each as its index here.
TOKENS = (
    *("<end>", "walk", "look", "run", "jump", "turn", "left", "right"),
    *("opposite", "around", "twice", "thrice", "and", "after"),
)
#: The actions. A model gives a score to each, in this order.
ACTIONS = ("<end>", "I_WALK", "I_LOOK", "I_RUN", "I_JUMP", "I_TURN_LEFT", "I_TURN_RIGHT")
#: The names that :func:`split` knows.
SPLITS = ("random", "add_jump", "add_turn_left", "length", "around_right")

LONGEST_COMMAND, LONGEST_ANSWER = 9, 48
LONGEST_TRAINED = 22  # actions, in the length split

Pair = tuple[str, str]


@dataclass(frozen=True, repr=False)
class Split:
    """Pairs of a command and its actions, to ``train`` on and to ``test`` on.

    Parameters
    ----------
    train, test
        Pairs of strings, made of :data:`TOKENS` and :data:`ACTIONS`. A pair that is listed twice
        is trained on twice as often. A command that is on both sides gets a warning.

    Examples
    --------
    >>> from systematicity import scan
    >>> scan.Split(train=[("run", "I_RUN")], test=[("run twice", "I_RUN I_RUN")])
    Split(train: 1 pairs, test: 1 pairs)
    """

    train: tuple[Pair, ...]
    test: tuple[Pair, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "train", checked_pairs("train", self.train))
        object.__setattr__(self, "test", checked_pairs("test", self.test))
        trained = {tuple(command.split()) for command, _ in self.train}
        if leaked := [command for command, _ in self.test if tuple(command.split()) in trained]:
            warn(
                f"{len(leaked):,} of the {len(self.test):,} test commands, such as {leaked[0]!r}, "
                "are in train too, so they do not test generalization: take them out of one side",
                UserWarning,
            )

    def __repr__(self) -> str:
        return f"Split(train: {len(self.train):,} pairs, test: {len(self.test):,} pairs)"


@cache
def commands() -> tuple[Pair, ...]:
    """Every command of SCAN with its actions, generated from the grammar.

    Returns
    -------
    tuple of (str, str)
        Each command once, in a fixed order. See :doc:`/book/scan`.

    Examples
    --------
    >>> from systematicity import scan
    >>> dict(scan.commands())["walk left after jump twice"]
    'I_JUMP I_JUMP I_TURN_LEFT I_WALK'
    """
    verbs = {verb: [f"I_{verb.upper()}"] for verb in ("walk", "look", "run", "jump")}

    phrases = dict(verbs)
    directed: dict[str, list[str]] = verbs | {"turn": []}
    for (verb, act), side in product(directed.items(), ("left", "right")):
        turn = [f"I_TURN_{side.upper()}"]
        phrases[f"{verb} {side}"] = turn + act
        phrases[f"{verb} opposite {side}"] = turn + turn + act
        phrases[f"{verb} around {side}"] = (turn + act) * 4

    clauses = dict(phrases)
    for phrase, actions in phrases.items():
        clauses[f"{phrase} twice"] = actions * 2
        clauses[f"{phrase} thrice"] = actions * 3

    meanings = dict(clauses)
    for first, second in product(clauses, repeat=2):
        meanings[f"{first} and {second}"] = clauses[first] + clauses[second]
        meanings[f"{first} after {second}"] = clauses[second] + clauses[first]
    return tuple((command, " ".join(actions)) for command, actions in meanings.items())


def split(name: str) -> Split:
    """One of the standard ways to divide SCAN into training and test commands.

    Parameters
    ----------
    name
        ``"random"`` tests on a fifth of the commands. The draw is fixed, but is not the published
        one. The other four equal the published files, but for the order of their lines.
        ``"add_jump"`` and ``"add_turn_left"`` train on that phrase only alone, repeated until it
        is a tenth of the pairs, and test on it in every longer command. ``"length"`` tests on the
        commands of more than 22 actions. ``"around_right"`` (Loula, Baroni and Lake, 2018) tests
        on the commands with that phrase, and leaves *turn around right* out of both sides.

    Returns
    -------
    Split
        ``.train`` and ``.test``, which hold pairs of strings.

    Examples
    --------
    >>> from systematicity import scan
    >>> data = scan.split("add_jump")
    >>> data
    Split(train: 14,670 pairs, test: 7,706 pairs)
    >>> ("jump twice", "I_JUMP I_JUMP") in data.test
    True
    """
    name, pairs = choice("name", name, SPLITS), commands()
    if name == "random":
        # Of Python's methods, only random() is promised to repeat in every version.
        draw = random.Random(0).random
        shuffled = tuple(sorted(pairs, key=lambda _: draw()))
        return Split(train=shuffled[len(pairs) // 5 :], test=shuffled[: len(pairs) // 5])
    if name == "length":
        return Split(
            train=tuple(pair for pair in pairs if len(pair[1].split()) <= LONGEST_TRAINED),
            test=tuple(pair for pair in pairs if len(pair[1].split()) > LONGEST_TRAINED),
        )

    phrase = name.removeprefix("add_").replace("_", " ")
    without = tuple(pair for pair in pairs if phrase not in pair[0])
    held_out = tuple(pair for pair in pairs if phrase in pair[0] and pair[0] != phrase)
    if name == "around_right":
        return Split(without, tuple(p for p in held_out if "turn around right" not in p[0]))
    alone = tuple(pair for pair in pairs if pair[0] == phrase)
    return Split(without + alone * (len(without) // 9), held_out)


def read(path: PathLike) -> tuple[Pair, ...]:
    """The pairs in one of SCAN's published files, or in a file of your own like them.

    Parameters
    ----------
    path
        A text file with lines such as ``IN: jump twice OUT: I_JUMP I_JUMP``. If its name ends in
        ``.gz``, it is decompressed.

    Returns
    -------
    tuple of (str, str)
        A command and its actions for each line, in order and with any repeats.
        ``Split(read(train_file), read(test_file))`` makes a split of two files.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from systematicity import scan
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "tasks.txt")
    ...     _ = file.write_text("IN: jump twice OUT: I_JUMP I_JUMP")
    ...     scan.read(file)
    (('jump twice', 'I_JUMP I_JUMP'),)
    """
    path, pairs = as_path("path", path), list[Pair]()
    with naming(path):
        contents = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for number, line in enumerate(contents.decode("utf-8-sig", "replace").splitlines(), 1):
        if match := re.fullmatch("IN: (.*) OUT: (.*)", " ".join(line.split())):
            pairs += checked_pairs(f"line {number} of {path}", [(match[1], match[2])])
        elif line.strip():
            raise ValueError(f"line {number} of {path} is not 'IN: … OUT: …', but {line[:80]!r}")
    return checked_pairs(str(path), pairs)


def checked_command(name: str, command: str) -> str:
    """A string within SCAN's vocabulary and length."""
    return _known(name, command, TOKENS[1:], LONGEST_COMMAND)


def checked_pairs(name: str, pairs: Iterable[Pair]) -> tuple[Pair, ...]:
    """One or more pairs of strings, each within SCAN's vocabulary and lengths."""
    result = []
    for pair in instance(name, pairs, Iterable):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"{name} holds {pair!r}: give pairs, such as [('run', 'I_RUN')]")
        command = checked_command(name, pair[0])
        result.append((command, _known(name, pair[1], ACTIONS[1:], LONGEST_ANSWER)))
    if not result:
        raise ValueError(f"{name} is empty: give at least one pair")
    return tuple(result)


def _known(name: str, text: str, known: tuple[str, ...], longest: int) -> str:
    items = instance(f"each text in {name}", text, str).split()
    if not 0 < len(items) <= longest or not set(items).issubset(known):
        raise ValueError(f"{name} holds {text!r}: use 1 to {longest} of {', '.join(known)}")
    return text
