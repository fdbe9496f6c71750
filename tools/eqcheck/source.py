"""Finding a formula's LaTeX in the chapter that is running."""

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eqcheck import kernel

CHAPTER_VARIABLE = "EQCHECK_CHAPTER"  # a build sets it for each kernel that it starts

_DISPLAYED = re.compile(
    r'(?:<span id="equation-(?P<anchor>[^"]+)"></span>\s*)?'  # as a student's notebook has it
    r"\$\$(?P<latex>.+?)\$\$(?:[ \t]*\((?P<label>[^\s()]+)\))?",
    re.DOTALL,
)
_INLINE = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$", re.DOTALL)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([^`]*)")
_HOLDS_PROSE = re.compile(r"\{(?!code|raw|literalinclude|eval-rst)[\w:-]+\}.*")
_UNPRINTED = re.compile(r"<!--.*?-->|(?<!`)(`{1,2})[^`]+\1(?!`)|^ {0,3}%[^\n]*", re.S | re.M)


class NotPrintedError(LookupError):
    """No saved file prints the formula, or it is not known which of several is running."""


@dataclass(frozen=True)
class Printed:
    """A formula's LaTeX, and where it stands."""

    latex: str
    file: str
    place: str  #: The file, with the line or the cell.


def is_inline(label: str) -> bool:
    """A formula in a sentence is named by its text, between dollars."""
    return len(label) > 2 and label[0] == label[-1] == "$"


def tidy(latex: str) -> str:
    """LaTeX on one line, so that it is the same however its paragraph is wrapped."""
    return " ".join(latex.split())


def find(label: str) -> Printed:
    """The formula in the running file; where that is unknown, in a file of this folder.

    Raises ``NotPrintedError`` if there is none, and ``ValueError`` if several differ.
    """
    found: list[Printed] = []
    candidates = _running_files()
    advice = ". If you renamed or copied it, restart the kernel" if len(candidates) > 1 else ""
    for running in candidates:
        if not (own := list(_printings(label, running))):
            missing = f"{label} is not printed in the saved file {running.name}"
            raise NotPrintedError(missing + advice)
        found += own
    script = Path(getattr(sys.modules["__main__"], "__file__", ""))
    found = found or list(_printings(label, script))
    found = found or [printed for file in _neighbours() for printed in _printings(label, file)]
    if not found:
        raise NotPrintedError(f"{label} is not printed in any saved file in this folder")
    if len({tidy(re.sub(r"\\tag\{.*?\}", "", printed.latex)) for printed in found}) > 1:
        places = " and ".join(printed.place for printed in found)
        if advice:
            raise NotPrintedError(f"This notebook may be either of {places}, which differ{advice}")
        raise ValueError(f"it is ambiguous, since it differs between {places}")
    return found[0]


def built_file() -> Path | None:
    """The chapter that a build is running."""
    return Path(name) if (name := os.environ.get(CHAPTER_VARIABLE)) else None


def tested_file() -> Path | None:
    """The chapter that the build or nbval is running. Both start a kernel in its folder."""
    if chapter := built_file():
        return chapter
    test = re.match(r"(.+\.(?:md|ipynb))::", os.environ.get("PYTEST_CURRENT_TEST", ""))
    return Path(Path(test[1]).name) if test else None


def _running_files() -> list[Path]:
    """The running file, or those that may be it. There are none in a script or at a prompt."""
    if chapter := tested_file():
        return [chapter]
    if editor := getattr(sys.modules["__main__"], "__vsc_ipynb_file__", ""):
        return [Path(editor)]
    name = Path(os.environ.get("JPY_SESSION_NAME", ""))
    named = [file for file in (name, Path(name.name)) if file.is_file()][:1]
    # Jupyter names the file as the kernel starts. After a rename or a Save As, the running one is
    # another that has been written since then, and that holds most of the running cell.
    lines = [line for line in kernel.request().get("code", "").splitlines() if line.strip()]
    since = kernel.started() if named and lines else 0
    fresh = (x for x in _neighbours() if max(x.stat().st_ctime, x.stat().st_mtime) > since)
    texts = {file: _code(file) for file in fresh if lines and file.name != name.name}
    holders = [x for x, text in texts.items() if 2 * sum(y in text for y in lines) > len(lines)]
    return [*named, *holders] or ([name] if name.name else [])


def _neighbours() -> list[Path]:
    return sorted(filter(Path.is_file, [*Path().glob("*.md"), *Path().glob("*.ipynb")]))


def prose(markdown: str) -> str:
    """The text with its code and comments blanked out, so that every line keeps its number."""
    lines, code_fence = [], ""
    directives: list[str] = []  # the fences of those that are open
    for line in markdown.split("\n"):
        fence = _FENCE.fullmatch(line)
        mark, heading = (fence[1], fence[2].strip()) if fence else ("", "")
        if code_fence:
            lines.append("")
            if mark.startswith(code_fence) and not heading:
                code_fence = ""
            continue
        if _HOLDS_PROSE.fullmatch(heading):
            directives.append(mark)
        elif directives and mark.startswith(directives[-1]) and not heading:
            directives.pop()
        else:
            code_fence = mark
        lines.append(heading if fence else line)
    text = re.sub(r"\{math\}`([^`]+)`", r"$\1$", "\n".join(lines))
    return _UNPRINTED.sub(_blank, text)


def without_maths(text: str) -> str:
    """Prose with its displayed and inline formulas blanked out."""
    return _INLINE.sub(_blank, _DISPLAYED.sub(_blank, text))


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _printings(label: str, file: Path) -> Iterator[Printed]:
    for part, markdown in _passages(file):
        text = prose(markdown)
        if is_inline(label):
            inline = _INLINE.finditer(_DISPLAYED.sub(_blank, text))
            found = [(m[1], m.start()) for m in inline if tidy(m[1]) == tidy(label[1:-1])]
        else:
            named = (m for m in _DISPLAYED.finditer(text) if label in (m["label"], m["anchor"]))
            found = [(m["latex"], m.start("latex")) for m in named]
        for latex, start in found:
            line = text.count("\n", 0, start) + 1
            yield Printed(latex, file.name, f"{file.name}{part or f':{line}'}")


def _passages(file: Path) -> list[tuple[str, str]]:
    """The Markdown in a chapter, a notebook or the comments of a script, with its place."""
    if file.suffix == ".ipynb":
        return [
            (f", cell {at}", "".join(cell["source"]))
            if cell["cell_type"] == "markdown"
            else (f", cell {at}", cell.get("metadata", {}).get("prose", ""))
            for at, cell in enumerate(_cells(file), start=1)
        ]
    text = _text(file)
    return [("", re.sub(r"(?m)^(?:# ?|.+)", "", text) if file.suffix == ".py" else text)]


def _code(file: Path) -> str:
    if file.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in _cells(file))
    return _text(file)


def _cells(notebook: Path) -> list[dict[str, Any]]:
    try:
        return list(json.loads(_text(notebook))["cells"])
    except (ValueError, KeyError, TypeError):
        return []  # some other file of the reader's


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8")
    except (OSError, ValueError):
        return ""
