"""The pickler that copies a user's code and data.

cloudpickle does most of this. Here it also packs the user's own modules by value, and makes a
separate copy of each class, since loading a class that it has seen before would overwrite that one.
"""

import io
import marshal
import pickle
import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from systematicity._runs.packages import attributes_used, is_own, own_imports

Code = Mapping[str, Any]  # functions and classes, by names that are the same in every process

_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator)
_GLOBAL_GENERATORS = ("random:_inst", "numpy.random.mtrand:_rand", "torch:default_generator")
_OF_THE_IMPORT = ("__builtins__", "__cached__", "__loader__", "__spec__", "__warningregistry__")
_Memoized = type(lru_cache(abs))


class ModuleCopy:
    """Stands for a module. Its attributes are the very globals of that module's functions."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names


@dataclass
class _Part:
    """Some of a module's attributes, for a function that needs no others."""

    module: ModuleType
    names: Iterable[str]


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that notes the code and the generators that it copies.

    What is in ``known`` is kept as its name alone, and :func:`unpack` puts the original there.
    """

    def __init__(self, known: Code | None = None) -> None:
        self.written: list[Any] = []
        self.distinct: dict[bytes, bytes] = {}
        super().__init__(SimpleNamespace(write=self.written.append))
        self.outbound = known is None
        self.known = {id(value): name for name, value in (known or {}).items()}
        self.code: dict[str, Any] = {}
        self.generators: list[object] = []

    def chunks(self, value: object) -> list[bytes]:
        """A pickle, in pieces. A large array is a piece, kept once however many jobs hold it."""
        self.dump(value)
        pieces = [bytes(pickle.PickleBuffer(piece).raw()) for piece in self.written]
        self.written.clear()
        return [self.distinct.setdefault(piece, piece) for piece in pieces]

    def dumps(self, value: object) -> bytes:
        """A pickle, in one piece."""
        return b"".join(self.chunks(value))

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self.known:
            return _original, (self.known[id(value)],)
        if isinstance(value, FunctionType | type):
            return self._code(value)
        if _is_own_module(value):
            value = _Part(value, [name for name in vars(value) if name not in _OF_THE_IMPORT])
        if type(value) is _Part:
            every = vars(value.module)
            names = {name: every[name] for name in ["__name__", *value.names] if name in every}
            return ModuleCopy, (self.globals_ref.setdefault(id(every), {}),), names
        if type(value) is TypeVar:  # cloudpickle would look for it in a copy that is not yet whole
            return TypeVar, (value.__name__,)
        if isinstance(value, CodeType):  # whole, so that a traceback can show its lines
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, _Memoized) and is_own(value.__module__):
            return _memoized, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, cached_property):  # before Python 3.12 it holds a lock
            return cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, Exception) and isinstance(type(value).__init__, FunctionType):
            # Pickle would call it with its message, which its own __init__ may not take.
            return _exception, (type(value), value.args), vars(value)
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.nn.Parameter) and (hooks := tensor_hooks(value)):
            return torch.nn.Parameter, (value.data,), vars(value) | hooks, None, None, _set_each
        if isinstance(value, _GENERATORS) or (torch and isinstance(value, torch.Generator)):
            for name in _GLOBAL_GENERATORS:  # as after "from random import shuffle"
                if name.partition(":")[0] in sys.modules and resolve_name(name) is value:
                    return resolve_name, (name,)
            self.generators.append(value)
        return NotImplemented

    def _code(self, value: Any) -> Any:
        with _by_value(value.__module__) if self.outbound else nullcontext():
            reduction = super().reducer_override(value)
        if reduction is NotImplemented or len(reduction) == 2:  # it is kept by its name
            return reduction
        self.code[f"{value.__qualname__} {len(self.code)}"] = value
        make, arguments, *rest = reduction
        if isinstance(value, type):  # drop the token by which cloudpickle would know it again
            arguments = (*arguments[:-2], None, arguments[-1])
        else:
            attributes, slots = rest[0]
            attributes["own_imports"] = own_imports(value) if self.outbound else {}
            for name, named in slots["__globals__"].items():
                if _is_own_module(named) and (used := attributes_used(value, name)):
                    slots["__globals__"][name] = _Part(named, used)
        return make, arguments, *rest


def _is_own_module(value: Any) -> bool:
    return type(value) is ModuleCopy or (isinstance(value, ModuleType) and is_own(value.__name__))


def reachable(value: object) -> list[object]:
    """The objects that a copy of ``value`` would copy too, as far as they can be packed."""
    packer = Packer()
    with suppress(TypeError, RuntimeError, pickle.PicklingError):
        packer.dumps(value)
    return [one for _, one in packer.memo.copy().values()]


@contextmanager
def _by_value(name: str) -> Iterator[None]:
    """Have cloudpickle copy the code of a module, if it is the user's, and then forget that."""
    loaded = isinstance(sys.modules.get(name), ModuleType)
    wanted = loaded and is_own(name) and name not in cloudpickle.list_registry_pickle_by_value()
    if wanted:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        yield
    finally:
        if wanted:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def unpack(packed: bytes, originals: Code) -> Any:
    """Load what ``Packer(copies)`` packed, so that it is made of the caller's own classes."""
    stream = _Unpacker(io.BytesIO(packed))
    stream.originals = originals
    return stream.load()


class _Unpacker(pickle.Unpickler):
    originals: Code

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(found, originals=self.originals) if found is _original else found


def tensor_hooks(tensor: Any) -> dict[str, Any]:
    """What torch drops when it copies or pickles a parameter."""
    names = "_backward_hooks", "_post_accumulate_grad_hooks"
    return {name: getattr(tensor, name) for name in names if getattr(tensor, name)}


def _set_each(value: object, attributes: Mapping[str, Any]) -> None:
    for name, attribute in attributes.items():
        setattr(value, name, attribute)


def _original(name: str, originals: Code) -> Any:
    return originals[name]


def _exception(kind: type[Exception], arguments: tuple[Any, ...]) -> Exception:
    error = kind.__new__(kind)
    error.args = arguments
    return error


def _memoized(function: Any, options: Mapping[str, Any]) -> Any:
    return lru_cache(**options)(function)
