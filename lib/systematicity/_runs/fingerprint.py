"""A hash of what a parcel holds, which is the same in every process until someone edits it.

The parcel's own bytes will not do: they depend on where the code was typed, on the order of sets,
and on addresses in memory. So this follows the packer through the same objects, without those.
"""

import dis
import hashlib
import sys
from collections.abc import Iterable
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

from systematicity._runs.packages import edition, is_own
from systematicity._runs.packer import ModuleCopy, Packer, tensor_hooks

# What a piece of code does, without where it was typed: a notebook renames its cells on restart.
_CODE = ("code", "consts", "names", "varnames", "freevars", "exceptiontable", "flags")
_ARITY = ("argcount", "posonlyargcount", "kwonlyargcount")
# What Python and cloudpickle note for themselves. The last two are Python 3.14's lazy annotations.
_BOOKKEEPING = (
    *("__doc__", "__file__", "__firstlineno__", "__slotnames__", "_cloudpickle_submodules"),
    *("__annotations_cache__", "__classdictcell__"),
)


class Fingerprints:
    """Hashes of values. An object that several of them hold is read once."""

    def __init__(self) -> None:
        self.packer, self.edition = Packer(), cache(edition)
        self.whole: dict[int, tuple[bytes, object]] = {}  # holding each object reserves its id
        self.circling: dict[int, tuple[bytes, object]] = {}  # in progress, or leading back to one
        self.circles = 0  # how often one of those has been met

    def of(self, value: Any) -> bytes:
        """The hash of one value."""
        self.circling.clear()
        digest = self._of(value)
        self.whole[id(value)] = digest, value
        return digest

    def _of(self, value: Any) -> bytes:
        """A hash that meets a circle of references depends on the way in, so is not for others."""
        if type(value) in (str, int, float, complex, bool, type(None)):
            return hashlib.sha256(ascii(value).encode()).digest()
        if id(value) in self.whole:
            return self.whole[id(value)][0]
        if id(value) in self.circling:
            self.circles += 1
            return self.circling[id(value)][0]
        self.circling[id(value)], before = (b"%d" % len(self.circling), value), self.circles
        total = hashlib.sha256(type(value).__name__.encode())
        if type(value) in (bytes, bytearray):
            total.update(value)
        else:
            for part in self._parts(value):
                total.update(self._of(part))
        del self.circling[id(value)]
        (self.whole if self.circles == before else self.circling)[id(value)] = total.digest(), value
        return total.digest()

    def _parts(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) is dict:  # in order, since a job may depend on that
            return value.items()
        if type(value) in (set, frozenset):
            return sorted(map(self._of, value))
        if isinstance(value, CodeType):
            imports = [i.argval for i in dis.get_instructions(value) if i.opname == "IMPORT_NAME"]
            parts = [getattr(value, f"co_{part}") for part in (*_CODE, *_ARITY)]
            return [*parts, *(self.edition(name) for name in imports if not is_own(name))]
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            numbers = value.detach().cpu().to_dense().flatten()
            numbers = numbers.clone(memory_format=torch.contiguous_format).view(torch.uint8)
            kind = str(value.dtype), tuple(value.shape), value.requires_grad
            return [kind, numbers.numpy(), tensor_hooks(value)]
        return self._as_packed(value)

    def _as_packed(self, value: Any) -> Iterable[Any]:
        reduction: Any = self.packer.reducer_override(value)
        if reduction is NotImplemented:
            if isinstance(value, FunctionType | type | ModuleType):
                return self._by_name(value)
            reduce = self.packer.dispatch_table.get(type(value))
            reduction = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(reduction, str):
            return [reduction, *self._by_name(value)]
        make, arguments, state, items, pairs = list(reduction)[:5] + [None] * (5 - len(reduction))
        if isinstance(value, FunctionType | type) and state:
            arguments = arguments[0] if isinstance(value, FunctionType) else arguments
            state = [_without(part, _BOOKKEEPING) for part in state]
        elif make is ModuleCopy:
            arguments, state = (), _without(state, _BOOKKEEPING)
        elif type(value).__module__.startswith("systematicity.") and isinstance(state, dict):
            # A dataset is the same before and after its first use.
            cached = [k for k in state if isinstance(getattr(type(value), k, 0), cached_property)]
            state = _without(state, cached)
        return [make, arguments, state, list(items or ()), list(pairs or ())]

    def _by_name(self, value: Any) -> list[Any]:
        module = value.__name__ if isinstance(value, ModuleType) else _module_of(value)
        version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", "")
        return [module, getattr(value, "__qualname__", ""), str(version), self.edition(module)]


def _module_of(value: Any) -> str:
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _without(names: dict[str, Any], dropped: Iterable[str]) -> dict[str, Any]:
    return {name: value for name, value in names.items() if name not in dropped}
