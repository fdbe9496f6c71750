"""Seeded random numbers for torch, with no lasting change to its global state."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_TORCH_GENERATOR = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers draw from torch's one global generator: borrow it, and put it back as it was."""
    with _TORCH_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
