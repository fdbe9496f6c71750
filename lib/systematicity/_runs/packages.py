"""Which code is the user's own, and so may change at any time, and which is installed."""

import hashlib
import os
import sys
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

OURS = ("systematicity", "eqcheck", "bookpress")  # every worker has them, wherever they lie


def is_own(module: str | None) -> bool:
    """Whether a loaded module is Python that the user wrote: a notebook, a script or a project."""
    top = str(module).partition(".")[0]
    if top in OURS or module not in sys.modules or top not in sys.modules:
        return False
    package, file = vars(sys.modules[top]), vars(sys.modules[module]).get("__file__") or ".py"
    place = next(iter(package.get("__path__", ())), package.get("__file__"))
    return top == "__main__" or (bool(place) and file.endswith(".py") and not _installed(place))


def edition(module: str) -> list[str]:
    """What changes when a package does: its version if it is installed, or else its source."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names and not is_own(top):
        return ["{}.{}".format(*sys.version_info)]
    if not top or top == "__main__" or not (spec := find_spec(top)):
        return []
    place = next(iter(spec.submodule_search_locations or ()), str(spec.origin))
    if _installed(place):
        return [version(name) for name in _distributions().get(top, ())]
    files = [Path(place)] if Path(place).is_file() else sorted(Path(place).rglob("*.py"))
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


@cache
def _installed(place: str) -> bool:
    """Whether a top-level module lies in the standard library, or where pip has put others."""
    folder = Path(place).parent
    return folder == Path(os.__file__).parent or any(folder.glob("*.dist-info"))


_distributions = cache(packages_distributions)
