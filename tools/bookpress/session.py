"""What a notebook sets up in its kernel: figure numbers, and a watch on its first cell."""

import re
import zlib
from typing import Any

from IPython.core.getipython import get_ipython

from bookpress.figures import display

_NOTICE = (
    "> **You have changed the first cell.** Run the rest, and the figures and the computed numbers "
    "will follow. The typed sentences and captions still describe the book's own settings."
)
_HINT = "> If the chapter defines that name, run the cells above this one first, folded ones too."
_first_cell: set[str] = set()


def start(*, first_cell: str, numbers: dict[str, str]) -> None:
    """``first_cell`` is the :func:`digest` of that cell as the book has it."""
    display.NUMBERS.update(numbers)
    _first_cell.clear()
    _first_cell.update(first_cell.split())
    if shell := get_ipython():
        shell.events.register("pre_run_cell", _notice)
        shell.events.register("post_run_cell", _hint)


def digest(code: str) -> str:
    """A short word for each line of the code, whatever its comments and its spacing."""
    lines = re.sub(r"#.*|[ \t]", "", code).split()
    return " ".join(f"{zlib.crc32(line.encode()):x}" for line in lines)


def _notice(cell: Any) -> None:
    """Not every editor says which cell it sends. The first is the one with most of its lines."""
    lines = set(digest(cell.raw_cell).split())
    if lines != _first_cell and 2 * len(lines & _first_cell) >= len(_first_cell) > 0:
        display.prose(_NOTICE)


def _hint(result: Any) -> None:
    if result and isinstance(result.error_in_exec, NameError):
        display.prose(_HINT)
