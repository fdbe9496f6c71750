"""A hash of a job or a setting, which is the same in every process until someone edits it."""

import copy
import dis
import sys
from collections.abc import Iterator
from functools import cached_property, partial, reduce
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
from joblib.hashing import NumpyHasher

# What a piece of code does, without where it was typed: a notebook renames its cells on restart.
_CODE = ("code", "consts", "names", "varnames", "freevars", "exceptiontable", "flags")
_ARITY = ("argcount", "posonlyargcount", "kwonlyargcount")
# What Python keeps in a class for itself. The last three hold Python 3.14's lazy annotations.
_BOOKKEEPING = (
    *("__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotate_func__", "__annotations_cache__", "__classdictcell__"),
)
_MADE_AT_RUN_TIME = 1 << 9  # CPython's Py_TPFLAGS_HEAPTYPE


def fingerprint(value: object, job: object) -> str:
    """Hash ``value``. Code counts by its contents if it is in ``__main__`` or beside ``job``."""
    while isinstance(job, partial):
        job = job.func
    own_modules = {"__main__", getattr(job, "__module__", "__main__")} - {"builtins"}
    return str(_Hasher(own_modules).hash(value))


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """joblib's hash, which is a pickle that is never loaded, taught to look inside code."""

    dispatch_table = cloudpickle.Pickler.dispatch_table  # modules, closures, properties and so on

    def __init__(self, own_modules: set[str]) -> None:
        super().__init__("sha1")
        self.own_modules = own_modules

    def reducer_override(self, value: Any) -> Any:
        if type(value).__module__.startswith("systematicity.") and (names := _cached(value)):
            value = copy.copy(value)  # a dataset is the same before and after its first use
            for name in names:
                del vars(value)[name]
            return value.__reduce_ex__(self.proto)
        contents = self._contents(value)
        # Given as a pickle's state, the contents may lead back to the value, as in a recursion.
        return NotImplemented if contents is None else (str, (type(value).__name__,), contents)

    def _contents(self, value: Any) -> list[Any] | None:
        """What to hash in place of a value whose pickle would say too little, or too much."""
        if isinstance(value, CodeType):
            return [getattr(value, f"co_{part}") for part in (*_CODE, *_ARITY)]
        if isinstance(value, FunctionType) and self._is_own(value):
            names = dict.fromkeys(_globals_named(value.__code__))
            named = {name: value.__globals__[name] for name in names if name in value.__globals__}
            defaults = value.__defaults__, value.__kwdefaults__
            return [value.__name__, value.__code__, defaults, value.__closure__, named, vars(value)]
        if isinstance(value, type) and self._is_own(value):
            if not value.__flags__ & _MADE_AT_RUN_TIME:  # built in, though it has no public name
                return [value.__name__]
            members = {name: v for name, v in vars(value).items() if name not in _BOOKKEEPING}
            return [value.__name__, value.__bases__, members]
        if isinstance(value, cached_property):
            return [value.func]
        if type(value).__name__ == "_lru_cache_wrapper" and self._is_own(value):
            return [value.__wrapped__]
        if type(value) is dict:  # joblib would sort it, but a job may depend on its order
            return list(value.items())
        if type(value) is frozenset:
            return [set(value)]
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            numbers = value.detach().cpu().to_dense().flatten().contiguous().view(torch.uint8)
            return [str(value.dtype), tuple(value.shape), value.requires_grad, numbers.numpy()]
        return None

    def _is_own(self, code: Any) -> bool:
        """Whether a function or class is the user's own, or else cannot be found by its name."""
        path, module = code.__qualname__.split("."), sys.modules.get(code.__module__)
        found = reduce(lambda owner, name: getattr(owner, name, None), path, module)
        return code.__module__ in self.own_modules or found is not code


def _globals_named(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):  # a lambda or a comprehension, say
            yield from _globals_named(instruction.argval)


def _cached(value: object) -> list[str]:
    names = getattr(value, "__dict__", ())
    return [name for name in names if isinstance(getattr(type(value), name, None), cached_property)]
