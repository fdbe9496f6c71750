"""From LaTeX to the row of marks that TeX would print.

Two spellings that print alike give equal rows: ``{g}_{k}`` and ``g_k``, or ``x^2_t`` and ``x_t^2``.
Braces print nothing, so they leave no trace. Whether the LaTeX renders is for a browser to say.
"""

import re
from dataclasses import dataclass, field, replace

QUAD = 18  # TeX measures spaces in eighteenths of a quad

_TOKEN = re.compile(
    r"%.*|\\(?:begin|end)\s*\{[^}]*\}|\\\\(?:\[[\d.-]+[a-z]{2}\])?|\\[a-zA-Z]+|\\[\s\S]?|\S"
)
_THOUSANDS = re.compile(r"(?<=\d)\{,\}(?=\d{3}(?!\d))")
_SPACES = {r"\!": -3, r"\,": 3, r"\:": 4, r"\;": 5, "\\ ": 6, "\\\n": 6, "~": 6}
_SPACES |= {r"\quad": QUAD, r"\qquad": 2 * QUAD}
_SYNONYMS = {
    spelling: name
    for name, spellings in {
        r"\frac": r"\tfrac \dfrac \cfrac",
        r"\binom": r"\tbinom \dbinom",
        r"\cdot": r"\times × · ⋅",
        "-": "−",
        "/": r"\div ÷",
        r"\cdots": r"\dots \ldots",
        r"\le": r"\leq \leqslant ≤",
        r"\ge": r"\geq \geqslant ≥",
        "<": r"\lt",
        ">": r"\gt",
        "=": r"\equiv \coloneqq \triangleq \doteq ≡ ≔ ≜ ≐",
        r"\approx": r"\simeq \approxeq \cong ≈ ≃ ≅",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow",
        r"\text": r"\mathrm \textrm \operatorname",
        r"\mathbf": r"\boldsymbol",
        r"\top": r"\intercal",
        r"\ne": r"\neq",
        "|": r"\vert",
        r"\|": r"\Vert",
    }.items()
    for spelling in spellings.split()
}
_ARGUMENTS = {r"\frac": 2, r"\binom": 2} | dict.fromkeys(
    r"""\sqrt \text \textbf \textit \texttt \mathbf \mathbb \mathcal \mathsf \mathit \mathtt
    \mathfrak \mathscr \hat \widehat \bar \tilde \widetilde \vec \dot \ddot \check \overline
    \underline \underbrace \overbrace \tag \label""".split(),  # noqa: SIM905
    1,
)
_SILENT = {r"\displaystyle", r"\textstyle", r"\limits", r"\nolimits", r"\nonumber", r"\notag"}
_SIZE = re.compile(r"\\(?:left|right|middle|[bB]igg?[lrm]?)")
_SIDED = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert")}
_MATRICES = ("bmatrix", "pmatrix")
_ENVIRONMENTS = ("aligned", "cases", "split", "gathered", *_MATRICES)


class UnreadableError(ValueError):
    """A check cannot tell what the LaTeX means."""


@dataclass(frozen=True)
class Atom:
    """One printed mark, such as a letter, a digit, a bracket or a fraction, with its scripts."""

    name: str
    arguments: tuple["Row", ...] = ()
    sub: "Row" = ()
    sup: "Row" = ()
    primes: int = 0
    space: int = field(default=0, compare=False)  #: The gap before it.


Row = tuple[Atom, ...]


def typeset(latex: str) -> Row:
    """What ``latex`` prints. A new line is a gap of one quad."""
    return _one_row(_Typesetter(tokens(latex)).lines(closing=""))


def tokens(latex: str) -> list[str]:
    """The commands and characters of ``latex``, each in one spelling."""
    found = _TOKEN.findall(_THOUSANDS.sub("", latex))
    return [_SYNONYMS.get(token, token) for token in found if not token.startswith("%")]


def spell(row: Row) -> str:
    """A row as LaTeX again, for messages and for the names of functions."""
    return "".join(
        atom.name
        + "".join(f"{{{spell(argument)}}}" for argument in atom.arguments)
        + "'" * atom.primes
        + (f"_{{{spell(atom.sub)}}}" if atom.sub else "")
        + (f"^{{{spell(atom.sup)}}}" if atom.sup else "")
        for atom in row
    )


class _Typesetter:
    """Consumes a list of tokens from the front."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens

    def peek(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def take(self) -> str:
        return self.tokens.pop(0) if self.tokens else ""

    def expect(self, closing: str) -> None:
        if (found := self.take()) != closing:
            wanted = f", where {closing} should be" if closing else ""
            problem = f"misplaced {found}{wanted}" if found else f"{closing} is missing"
            raise UnreadableError(problem)

    def lines(self, closing: str) -> list[list[Row]]:
        """The cells of each line, up to the token ``closing``."""
        lines = [[self.row()]]
        while True:
            if self.peek() == "&":
                self.take()
                lines[-1].append(self.row())
            elif self.peek().startswith("\\\\"):
                self.take()
                lines.append([self.row()])
            else:
                self.expect(closing)
                return lines

    def row(self) -> Row:
        """Atoms, up to the end of a group, a cell or a pair of stretched brackets."""
        atoms: list[Atom] = []
        gap = 0
        while not re.fullmatch(r"|\}|&|\\\\.*|\\end\W.*|\\right", token := self.peek()):
            if token in _SPACES:
                gap += _SPACES[self.take()]
            elif token in _SILENT:
                self.take()
            elif token in ("^", "_", "'"):
                if not atoms or gap:
                    raise UnreadableError(f"{token} has nothing to stand on")
                atoms[-1] = self.scripted(atoms[-1])
            elif printed := self.item():
                atoms += _after_gap(printed, gap)
                gap = 0
            elif self.peek() in ("^", "_"):
                raise UnreadableError(f"{self.peek()} has nothing to stand on")
        return tuple(atoms)

    def scripted(self, atom: Atom) -> Atom:
        """The atom with one more script. On a group, a script prints beside the last atom."""
        token = self.take()
        if token == "'" and not atom.sup:
            return replace(atom, primes=atom.primes + 1)
        if atom.sub if token == "_" else atom.sup:
            raise UnreadableError(f"{spell((atom,))} has a second {token}: use brackets")
        if self.peek() in ("(", "["):
            raise UnreadableError(f"{token} takes only the bracket after it: use braces")
        if token == "^":
            return replace(atom, sup=self.argument(token))
        return replace(atom, sub=self.argument(token))

    def argument(self, command: str) -> Row:
        """A group, or else just one token, as in TeX."""
        if re.fullmatch(r"|[}&^_']|\\\\.*|\\(?:end\W.*|left|right)", self.peek()):
            raise UnreadableError(f"{command} lacks its argument")
        if not (row := self.item()):
            raise UnreadableError(f"the argument of {command} is empty")
        return row

    def item(self) -> Row:
        """What the next token prints, together with its arguments."""
        token = self.take()
        if token == "{":
            row = self.row()
            self.expect("}")
            return row
        if token.startswith(r"\begin"):
            return self.environment(token.partition("{")[2][:-1])
        if token == r"\left":
            row = (*self.delimiter(token), *self.row())
            self.expect(r"\right")
            return (*row, *self.delimiter(r"\right"))
        if _SIZE.fullmatch(token):
            return self.delimiter(token)
        if token in _ARGUMENTS:
            return self.command(token)
        if token == r"\boxed":
            return self.argument(token)
        if token in _SILENT or token in _SPACES:  # as an argument
            return ()
        return (Atom(token),)

    def command(self, name: str) -> Row:
        if name == r"\sqrt" and self.peek() == "[":
            raise UnreadableError(r"write \sqrt[n]{x} as x^{1/n}")
        arguments = tuple(self.argument(name) for _ in range(_ARGUMENTS[name]))
        return () if name in (r"\tag", r"\label") else (Atom(name, arguments),)

    def delimiter(self, size: str) -> Row:
        """The bracket after a size such as ``\\left``, which also tells which way a bar faces."""
        token = self.take()
        if token in _SIDED and size.endswith(("left", "l")):
            token = _SIDED[token][0]
        elif token in _SIDED and size.endswith(("right", "r")):
            token = _SIDED[token][1]
        return () if token == "." else (Atom(token),)

    def environment(self, name: str) -> Row:
        if name not in _ENVIRONMENTS:
            known = ", ".join(_ENVIRONMENTS)
            raise UnreadableError(f"the environment {name} is not one of {known}")
        lines = self.lines(closing=rf"\end{{{name}}}")
        if name in _MATRICES or name == "cases":
            rows = (Atom("line", tuple(cells)) for cells in lines if any(cells))
            return (Atom("cases" if name == "cases" else "matrix", (tuple(rows),)),)
        return _one_row(lines)


def _one_row(lines: list[list[Row]]) -> Row:
    """Aligned cells come in pairs that touch, and a gap stands before each pair."""
    atoms: list[Atom] = []
    for cells in lines:
        for column in range(0, len(cells), 2):
            pair = sum(cells[column : column + 2], ())
            atoms += _after_gap(pair, QUAD if atoms else 0)
    return tuple(atoms)


def _after_gap(row: Row, gap: int) -> Row:
    return (replace(row[0], space=row[0].space + gap), *row[1:]) if row else ()
