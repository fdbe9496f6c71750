"""Where everything in the book is, and which number it has, read from the sources alone."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from matplotlib.mathtext import get_unicode_index
from pybtex.database import parse_file
from pybtex.richtext import Text

from bookpress.notebooks.figures import figures
from bookpress.settings import Settings

FOLD = re.compile(r"# (Figure|Table|Question|Check|Setup):")  # how a folded cell begins
NUMBERED = re.compile(r"exercise(?:-start)?|prf:(?!proof)\w+")  # directives that get a number
# A page that prints what only a build of the whole book knows has no notebook.
_FROM_A_BUILD = re.compile(r"(?<!`)\{measured\}`|^[`:]{3,}\{(?:checks|eval-rst)\}", re.M)
_CODE = re.compile(r"^(`{3,})(?:\{code-cell\}|\{literalinclude\}|\w).*?^\1$", re.S | re.M)
_LANDMARK = re.compile(
    r"\$\$[ \t]*\((?P<equation>[\w:.-]+)\)[ \t]*$"
    rf"|^[`:]{{3,}}\{{(?P<directive>{NUMBERED.pattern})\}}.*\n(?::.*\n)*?:label: *(?P<label>\S+)"
    r"|^(?:\((?P<target>[\w:.-]+)\)=\n+)?#{1,6} +(?P<heading>.+)",
    re.M,
)


@dataclass(frozen=True)
class Place:
    """Something that a link can lead to, and the text of such a link."""

    page: str
    anchor: str
    text: str
    meaning: str = ""  #: Of a glossary's term, as plain text.


class Contents:
    """The book in the folder ``root``.

    ``places`` holds each labelled equation, figure, exercise, theorem and section by its label,
    and each heading by its address in the sources, such as ``"dynamics.md#summary"``. ``terms``
    holds the glossary's entries, ``sources`` the bibliography's, and ``notebooks`` the pages that
    have one. ``site`` is where the web pages are published, or empty if that is unknown.
    """

    def __init__(self, root: Path) -> None:
        config = _read(root / "_config.yml")
        self.settings = Settings(**config.get("bookpress", {}))
        self.repository = repository(config.get("repository", {}).get("url", ""))
        self.root = root
        self.site = config.get("html", {}).get("baseurl", "").rstrip("/") or _site(self.repository)
        self.files: dict[str, Path] = {}
        self.texts: dict[str, str] = {}
        self.places: dict[str, Place] = {}
        unnumbered: Counter[str] = Counter()  # pages with no number share one count
        for name, chapter in _pages(_read(root / "_toc.yml")):
            file = root / f"{name}.md"
            self.files[file.stem], self.texts[file.stem] = file, file.read_text("utf-8")
            self._index(file.stem, chapter, Counter() if chapter else unnumbered)
        self.terms = {term.text.lower(): term for term in self._glossary()}
        self.notebooks = [x for x, text in self.texts.items() if not _FROM_A_BUILD.search(text)]
        self.sources = {
            key: entry
            for name in config.get("bibtex_bibfiles", ())
            for key, entry in parse_file(root / name, encoding="utf-8").entries.items()
        }

    def _glossary(self) -> Iterator[Place]:
        entries = self.texts.get("glossary", "").partition("{glossary}")[2]
        for names, body in re.findall(r"(?m)((?:^\w.*\n)+)((?:^ .*\n)+)", entries):
            words = re.sub(r"(?<=[.?!)*]) See \[.*", "", " ".join(body.split()))
            words = re.sub(r"\{\w+\}`([^`<]*?)(?: <.*?>)?`|\[(.*?)\]\(.*?\)", r"\1\2", words)
            meaning = re.sub(r"[*`]", "", plain_maths(words))
            for name in names.splitlines():
                yield Place("glossary", term_anchor(name), name, meaning)

    def _index(self, page: str, chapter: int | None, counts: Counter[str]) -> None:
        def number(kind: str) -> str:
            counts[kind] += 1
            return f"{chapter}.{counts[kind]}" if chapter else str(counts[kind])

        drawn: Counter[str] = Counter()
        for kind, label, is_typed in figures(self.texts[page]):
            if chapter or label or not is_typed:  # an appendix's tables need no numbers
                drawn[kind] += 1
            if label:
                prefix = f"{chapter}." if chapter else ""
                self.places[label] = Place(page, label, f"{kind} {prefix}{drawn[kind]}")

        for found in landmarks(self.texts[page]):
            if label := found["equation"]:
                self.places[label] = Place(page, f"equation-{label}", f"({number('equation')})")
            elif label := found["label"]:
                kind = found["directive"].removeprefix("prf:").removesuffix("-start").capitalize()
                self.places[label] = Place(page, label, f"{kind} {number(kind)}")
            else:
                place = Place(page, slug(found["heading"]), found["heading"])
                self.places.setdefault(f"{page}.md", place)  # the first heading is the title
                self.places.setdefault(f"{page}.md#{place.anchor}", place)
                if label := found["target"]:
                    self.places[label] = Place(page, label, place.text)

    def numbers(self, page: str) -> dict[str, str]:
        """What each labelled figure or table of a page is called, such as "Figure 3.1"."""
        own = ((name, place) for name, place in self.places.items() if place.page == page)
        return {name: place.text for name, place in own if name.startswith("fig-")}

    def address(self, page: str) -> str:
        """A web page's path within the site."""
        return self.files[page].relative_to(self.root).with_suffix(".html").as_posix()

    def reference(self, key: str) -> str:
        """One entry of the bibliography, in Markdown."""
        entry = self.sources[key]
        fields = {name.lower(): _plain(value) for name, value in entry.fields.items()}
        people = entry.persons.get("author") or entry.persons.get("editor", [])
        names = ", ".join(_plain(" ".join(p.prelast_names + p.last_names)) for p in people)
        venues = [fields[x] for x in ("journal", "booktitle", "publisher", "note") if x in fields]
        address = f"https://doi.org/{fields['doi']}" if "doi" in fields else fields.get("url")
        parts = [f"{names.replace(', others', ' et al.')} ({fields['year']})", fields["title"]]
        text = " ".join(part + "." * (part[-1] not in ".?!") for part in parts + venues[:1])
        return f"{text} <{address}>" if address else text


def warned(code: str) -> str:
    """A cell's code. A question's first line, which labels its fold, says what opening it does."""
    return re.sub(r"\A# Question:.*", r"\g<0> (this code gives the answer away)", code)


def landmarks(text: str) -> Iterator[re.Match[str]]:
    """A page's labelled equations, its exercises and theorems, and its headings, in order."""
    return _LANDMARK.finditer(_CODE.sub("", text))


def plain_maths(text: str) -> str:
    r"""Text with the few symbols between its dollars as letters, for where MathJax does not go.

    Examples
    --------
    >>> plain_maths(r"Near $\gamma/\sqrt{H}$, or $\frac{a + b}{2^{n-1}}$")
    'Near γ/√H, or (a + b)/(2^(n-1))'
    """

    def letter(command: re.Match[str]) -> str:
        try:
            return chr(get_unicode_index(command[0]))
        except ValueError:  # a style of type, or a function such as \log
            return "" if command[1].startswith(("math", "text", "operator")) else command[1]

    def letters(maths: re.Match[str]) -> str:
        latex = re.sub(r"\\[,;! ]|\\left\b|\\right\b", "", maths[1].replace(r"\sqrt", "√"))
        latex = re.sub(r"([_^√])\{([^{}]*[-+/ ][^{}]*)\}", r"\1(\2)", latex)
        latex = re.sub(r"\\[dt]?frac\{(.*?)\}\{(.*?)\}", r"(\1)/(\2)", latex)
        return re.sub(r"[{}\\]", "", re.sub(r"\\([a-zA-Z]+)", letter, latex))

    return re.sub(r"\$(.+?)\$", letters, text)


def slug(heading: str) -> str:
    """A heading's anchor, as MyST makes it."""
    return re.sub(r"[^\w\- ]", "", re.sub(r"\$.*?\$", "", heading).lower().replace(" ", "-"))


def term_anchor(term: str) -> str:
    """A glossary entry's anchor, as Sphinx makes it."""
    return "term-" + re.sub(r"[^a-zA-Z0-9._]+", "-", term).strip("-")


def repository(configured: str) -> str:
    """The repository's address: the configured one, or else the one that GitHub is building."""
    if not configured and (name := os.environ.get("GITHUB_REPOSITORY")):
        return f"{os.environ['GITHUB_SERVER_URL']}/{name}"
    return configured.rstrip("/")


def _site(repository: str) -> str:
    """Where GitHub publishes a repository's pages."""
    if not (found := re.match(r"https://github.com/(.+)/(.+)", repository)):
        return ""
    host = f"{found[1].lower()}.github.io"
    return f"https://{host}" if found[2].lower() == host else f"https://{host}/{found[2]}"


def _read(file: Path) -> Any:
    return yaml.safe_load(file.read_text("utf-8"))


def _pages(toc: dict[str, Any]) -> list[tuple[str, int | None]]:
    """Each page in reading order, with its chapter's number if it has one."""
    pages: list[tuple[str, int | None]] = [(toc["root"], None)]
    count = 0
    for part in toc.get("parts", [toc]):
        numbered = bool(part.get("numbered") or part.get("options", {}).get("numbered"))
        for chapter in part.get("chapters", []):
            count += numbered
            pages.append((chapter["file"], count if numbered else None))
    return pages


def _plain(latex: str) -> str:
    return str(Text.from_latex(latex))
