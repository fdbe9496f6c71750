"""A job with all that it names, packed so that any process can run its own copy."""

import io
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from systematicity._runs.packer import Code, Packer


@dataclass(frozen=True)
class Parcel:
    """A function and one setting."""

    #: The pickles of the function, the setting and the code. Each goes on from the one before, so
    #: what they share stays one object.
    chunks: tuple[bytes, ...]

    def open(self) -> tuple[Callable[[Any], Any], Any, Code]:
        """New copies of the function, of the setting, and of the user's code in either."""
        stream = pickle.Unpickler(io.BytesIO(b"".join(self.chunks)))
        return stream.load(), stream.load(), stream.load()


def pack(function: object, settings: Sequence[object]) -> list[tuple[Parcel, Code]]:
    """Each job's parcel, and the originals of the code that it copies."""
    packer, parcels = Packer(), list[tuple[Parcel, Code]]()
    packed = packer.chunks(function)
    if packer.generators:
        raise _shared(packer.generators[0])
    memo, code = packer.memo.copy(), packer.code
    for setting in settings:
        packer.memo, packer.code = memo, dict(code)
        parcel = Parcel((*packed, *packer.chunks(setting), *packer.chunks(packer.code)))
        parcels.append((parcel, packer.code))
    seen = dict[int, object]()
    for generator in packer.generators:
        if id(generator) in seen:
            raise _shared(generator)
        seen[id(generator)] = generator
    return parcels


def _shared(generator: object) -> ValueError:
    return ValueError(
        f"the jobs share one random generator ({type(generator).__name__}), so each would draw the "
        "same numbers from its copy. Make it inside the job, from a seed in the setting, or give "
        "each setting its own, as from rng.spawn(n)"
    )


@contextmanager
def importing(copies: Code) -> Iterator[None]:
    """For a while, an import inside these functions finds the copy that was packed with them."""
    functions = (one for one in copies.values() if isinstance(one, FunctionType))
    modules = {name: copy for one in functions for name, copy in vars(one)["own_imports"].items()}
    before = {name: sys.modules[name] for name in modules.keys() & sys.modules.keys()}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]
        sys.modules.update(before)
