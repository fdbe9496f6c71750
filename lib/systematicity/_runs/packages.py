"""Which code is the user's own, and so may change at any time, and which is installed."""

import dis
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from itertools import accumulate, pairwise
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

OURS = ("systematicity", "eqcheck", "bookpress")  # every worker has them, wherever they lie


def is_own(module: str | None) -> bool:
    """Whether a module is Python that the user wrote: a notebook, a script or a project."""
    top = str(module).partition(".")[0]
    file = getattr(sys.modules.get(str(module)), "__dict__", {}).get("__file__") or ".py"
    if top in OURS or not file.endswith(".py"):
        return False
    return top == "__main__" or bool((place := _place(top)) and not _installed(place))


def edition(module: str) -> list[str]:
    """What changes when a package does: its version if it is installed, or else its source."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or not (place := _place(top)):
        return ["{}.{}".format(*sys.version_info)]
    if _installed(place):
        return [version(name) for name in _distributions().get(top, ())]
    files = [Path(place)] if Path(place).is_file() else sorted(Path(place).rglob("*.py"))
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def own_imports(function: FunctionType) -> dict[str, ModuleType]:
    """The user's modules that a function would import as it ran. They are imported now."""
    found: dict[str, ModuleType] = {}
    steps = [step for step in _instructions(function.__code__) if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):  # the job may never reach that line
                package = function.__globals__.get("__package__")
                name = resolve_name("." * level.argval + step.argval, package)
                if is_own(name):
                    __import__(name, fromlist=names.argval)
                    path = accumulate(name.split("."), "{}.{}".format)
                    wanted = [*path, *(f"{name}.{inner}" for inner in names.argval or ())]
                    found |= {one: sys.modules[one] for one in wanted if one in sys.modules}
    return found


def attributes_used(function: FunctionType, name: str) -> list[str] | None:
    """Each ``name.attribute`` of a global, or None if the function uses it in any other way."""
    steps = pairwise(_instructions(function.__code__))
    uses = [then for step, then in steps if step.opname == "LOAD_GLOBAL" and step.argval == name]
    plain = uses and all(use.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR") for use in uses)
    return [use.argval for use in uses] if plain else None


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):  # a lambda or a comprehension, say
            yield from _instructions(inner)


def _place(top: str) -> str | None:
    """The file or the folder of a top-level module, if it has one."""
    if top in sys.modules:
        names = getattr(sys.modules[top], "__dict__", {})
        return next(iter(names.get("__path__", ())), names.get("__file__"))
    if top and (spec := find_spec(top)):
        file = spec.origin if spec.has_location else None
        return next(iter(spec.submodule_search_locations or ()), file)
    return None


@cache
def _installed(place: str) -> bool:
    """Whether a top-level module lies in the standard library, or where pip has put others."""
    folder = Path(place).parent
    return Path(os.__file__).parent in (folder, folder.parent) or any(folder.glob("*.dist-info"))


_distributions = cache(packages_distributions)
