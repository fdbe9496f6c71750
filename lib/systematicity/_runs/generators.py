"""The global random generators of Python, NumPy and torch: borrowed, seeded and put back."""

import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

SEEDS = 2**32  # as many as NumPy and torch can tell apart

Seeds = Mapping[str, int]  # for each generator, by its library's name


class _Global(NamedTuple):
    get: Callable[[], Any]
    put: Callable[[Any], object]
    seed: Callable[[int], object]
    draw: Callable[[], Any]


def _loaded() -> dict[str, _Global]:
    return _with(sys.modules.get("torch"))  # a sweep that does not use it need not import it


@cache
def _with(torch: Any) -> dict[str, _Global]:
    old = np.random
    found = {
        "random": _Global(random.getstate, random.setstate, random.seed, random.random),
        "numpy": _Global(old.get_state, old.set_state, old.seed, old.random),
    }
    if torch:
        own = torch.default_generator
        uniform = partial(torch.rand, (), dtype=torch.float64, device="cpu")
        found["torch"] = _Global(
            own.get_state, own.set_state, own.manual_seed, lambda: uniform().item()
        )
    return found


def states() -> dict[str, Any]:
    """Where each generator stands now."""
    return {name: one.get() for name, one in _loaded().items()}


def restore(saved: Mapping[str, Any]) -> None:
    """Go back to some :func:`states`."""
    for name, state in saved.items():
        _loaded()[name].put(state)


@contextmanager
def borrowed() -> Iterator[None]:
    """Whatever is drawn or seeded inside, the generators come out as they went in."""
    saved = states()
    try:
        yield
    finally:
        restore(saved)


def seed(seeds: Seeds | int) -> None:
    """Seed them all. One that ``seeds`` leaves out is seeded by the operating system."""
    for name, one in _loaded().items():
        given = seeds if isinstance(seeds, int) else seeds.get(name)
        one.seed(random.SystemRandom().randrange(SEEDS) if given is None else given % SEEDS)


def draw(*names: str) -> dict[str, int]:
    """A seed from each of the named generators."""
    return {name: int(one.draw() * SEEDS) for name, one in _loaded().items() if name in names}


def just_seeded() -> set[str]:
    """Those that a caller has seeded, and not drawn from since. Python's does not tell."""
    # The first word of NumPy's state is its seed. Torch's own choice of seed has 64 bits.
    now: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    first = int(now["state"].get("key", [0])[0])
    found = {"numpy": first}
    if (torch := sys.modules.get("torch")) and torch.initial_seed() < SEEDS:
        found["torch"] = torch.initial_seed()
    with borrowed():
        next_draws = draw(*found)
        seed(found)
        return {name for name, value in draw(*found).items() if value == next_draws[name]}
