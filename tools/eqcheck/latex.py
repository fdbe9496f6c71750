"""Reading a printed equation as a person would, by recursive descent over its typeset row.

Each method of ``_Reader`` reads one level of this grammar, from the loosest binding down:

    statement   chain (⟺ chain)*
    chain       expression (relation expression)+
    expression  [±] term (± term)*
    term        product ((⊗ | ⊙) product)*
    product     factor ([· | /] factor)*
    factor      number | symbol | brackets | fraction | function | sum, and then its exponent

Notation that is unknown or ambiguous is an error, never a guess.
"""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np

from eqcheck.functions import FUNCTIONS, INVERSES
from eqcheck.trees import EQUALITIES, INEQUALITIES, Chain, Point, Statement, Tree, number
from eqcheck.typesetting import QUAD, Atom, Row, UnreadableError, spell, typeset

_RELATIONS = (*EQUALITIES, *INEQUALITIES)
_BRACKETS = {"(": (")",), "[": ("]",), r"\{": (r"\}",)}
_BARS = dict.fromkeys(("|", r"\lvert"), ("|", r"\rvert"))
_DOUBLE_BARS = dict.fromkeys((r"\|", r"\lVert"), (r"\|", r"\rVert"))
_CLOSERS = _BRACKETS | _BARS | _DOUBLE_BARS
_PRODUCTS = {r"\otimes": "kronecker", r"\odot": "elementwise"}
_ENDS_A_PRODUCT = {"", "+", "-", ",", ".", ";", ":", r"\iff", r"\cdots", *_RELATIONS, *_PRODUCTS}
_ENDS_A_PRODUCT |= {")", "]", r"\}", r"\rvert", r"\rVert"}
_TRANSPOSES = (r"\top", "T", r"\text{T}", r"\mathsf{T}")
_BLOCK_GAP = 10  # \;\; between the blocks of a joined matrix
_END = Atom("")


def read(latex: str, point: Point) -> list[Statement]:
    """The statements in ``latex``, whose symbols must all be bound in ``point``."""
    return _Reader(typeset(latex), point).statements()


def read_expression(latex: str, point: Point) -> Tree:
    """The one expression in ``latex``."""
    row = typeset(latex)
    return _Reader(row, point).inner(row)


class _Reader:
    """Consumes a row of atoms from the front."""

    def __init__(self, row: Row, point: Point) -> None:
        self.atoms = list(row)
        self.point = point
        self.names = _printed_names(point, row)
        self.indices: list[str] = []  # of the sums that are open
        self.opening = ""  # the innermost bracket that is open

    def peek(self, ahead: int = 0) -> Atom:
        return self.atoms[ahead] if ahead < len(self.atoms) else _END

    def take(self) -> Atom:
        return self.atoms.pop(0) if self.atoms else _END

    def accept(self, *names: str) -> str:
        """Consume an operator or a mark of punctuation, if one of these comes next."""
        if self.peek() in [Atom(name) for name in names]:
            return self.take().name
        return ""

    def unexpected(self, wanted: str) -> UnreadableError:
        found = spell(tuple(self.atoms[:1])) or "the end"
        return UnreadableError(f"{found} stands where {wanted} should be")

    def inner(self, row: Row) -> Tree:
        """The expression that fills a row of its own, such as an exponent."""
        outside = self.atoms, self.opening
        self.atoms, self.opening = list(row), ""
        tree = self.expression()
        if self.atoms:
            raise self.unexpected(f"the end of {spell(row)}")
        self.atoms, self.opening = outside
        return tree

    def statements(self) -> list[Statement]:
        found: list[Statement] = []
        while self.atoms or not found:
            chains = [self.chain()]
            while self.accept(r"\iff"):
                chains.append(self.chain())
            found.append(tuple(chains))
            if not self.accept(",", ".", ";") and self.atoms and self.peek().space < QUAD:
                raise self.unexpected("an operator or the end")
            if spell((self.peek(),)) == r"\text{and}":
                self.take()
        return found

    def chain(self) -> Chain:
        sides, relations = [self.expression()], []
        while True:
            if self.peek(1) == Atom("="):
                self.accept(":")
            if not (relation := self.accept(*_RELATIONS)):
                break
            relations.append(relation)
            sides.append(self.expression())
        if not relations:
            raise self.unexpected("an equality or inequality")
        return Chain(tuple(sides), tuple(relations))

    def expression(self) -> Tree:
        terms: list[Tree] = []
        while (sign := self.accept("+", "-")) or not terms:
            term = self.term()
            terms.append(Tree("negate", (term,)) if sign == "-" else term)
        return terms[0] if len(terms) == 1 else Tree("add", tuple(terms))

    def term(self) -> Tree:
        tree = self.product()
        while operator := self.accept(*_PRODUCTS):
            tree = Tree(_PRODUCTS[operator], (tree, self.product()))
        return tree

    def product(self) -> Tree:
        tree = self.factor()
        while True:
            if self.accept("/"):
                tree = Tree("divide", (tree, self.factor()))
                if self.factor_follows():
                    raise UnreadableError(r"a/bc is ambiguous: use \frac or brackets")
            elif self.accept(r"\cdot") or self.factor_follows():
                tree = Tree("multiply", (tree, self.factor()))
            else:
                return tree

    def factor_follows(self) -> bool:
        """Whether the next atom multiplies the last one, by standing beside it."""
        atom = self.peek()
        if atom.name in (*_ENDS_A_PRODUCT, "/", r"\cdot", *_CLOSERS.get(self.opening, ())):
            return False
        return atom.space < (_BLOCK_GAP if self.opening == "[" else QUAD)

    def factor(self) -> Tree:
        if bound := self.symbol():
            return bound
        atom = self.peek()
        if atom.name.isdecimal():
            return self.numeral()
        if atom.name in _CLOSERS:
            return self.brackets()
        if atom.name in (r"\sum", r"\prod"):
            return self.series()
        if function_name(atom) in FUNCTIONS:
            return self.function()
        if atom.name in _ENDS_A_PRODUCT:
            raise self.unexpected("a number or a symbol")
        return self.construction(self.take())

    def raised(self, tree: Tree, atom: Atom) -> Tree:
        """``tree``, under the exponent of the atom that ends it."""
        if atom.sub or atom.primes:
            raise _unbound(atom)
        exponent = spell(atom.sup)
        counts_steps = exponent == "T" and "T" in self.point and np.ndim(self.point["T"]) != 2
        if exponent in _TRANSPOSES and not counts_steps:
            return Tree("transpose", (tree,))
        if exponent in ("+", r"\dagger"):
            return Tree("function", (tree,), "pinv")
        return Tree("power", (tree, self.inner(atom.sup))) if atom.sup else tree

    def symbol(self) -> Tree | None:
        """The longest bound name that comes next, or the index of a sum."""
        if self.peek().name in self.indices and not self.peek().sub:
            atom = self.take()
            return self.raised(Tree("index", value=atom.name), atom)
        for row, name in self.names:
            *front, last = (self.peek(ahead) for ahead in range(len(row)))
            exponent = () if row[-1].sup else last.sup  # unless it is part of the name
            if (*front, replace(last, sup=()) if exponent else last) != row:
                continue
            del self.atoms[: len(row)]
            if callable(self.point[name]):
                if exponent or not self.accept("("):
                    raise self.unexpected(f"the bracket after the function {name}")
                arguments, closer = self.listed("(")
                return self.raised(Tree("call", arguments, name), closer)
            subscripts = [mark.name for atom in row for mark in atom.sub]
            indices = [Tree("index", value=i) for i in subscripts if i in self.indices]
            tree = Tree("entry" if indices else "symbol", tuple(indices), name)
            return self.raised(tree, Atom(name, sup=exponent))
        return None

    def numeral(self) -> Tree:
        digits = [self.take()]
        while digits[-1] == Atom(digits[-1].name) and (
            self.peek().name.isdecimal()
            or (self.peek().name == "." and self.peek(1).name.isdecimal())
        ):
            if max(self.peek().space, self.peek(self.peek().name == ".").space) >= QUAD:
                break
            if self.peek().space:
                raise UnreadableError(r"a space between digits is ambiguous: use \cdot, or none")
            digits.append(self.take())
        text = "".join(digit.name for digit in digits)
        if self.peek().name == r"\frac" and not digits[-1].sup and _is_numeric(self.peek()):
            raise UnreadableError(rf"{text} before a fraction is ambiguous: use + or \cdot")
        if text.count(".") > 1:
            raise UnreadableError(f"{text} is not a number")
        # Zeros at the end of a whole number may only hold its place, as in 1024 ≈ 1000.
        printed = Decimal(text) if "." in text else Decimal(text).normalize()
        if self.accept(r"\%"):
            printed = printed.scaleb(-2)
        last_place = 10.0 ** int(printed.as_tuple().exponent)
        return self.raised(Tree("number", (), float(printed), last_place), digits[-1])

    def listed(self, opening: str) -> tuple[tuple[Tree, ...], Atom]:
        """The expressions up to the bracket that matches ``opening``, and that bracket."""
        outside, self.opening = self.opening, opening
        parts = [self.expression()]
        while self.peek().name not in _CLOSERS[opening]:
            if not self.accept(",") and not (opening == "[" and self.peek().space >= _BLOCK_GAP):
                raise self.unexpected(f"the bracket that closes {opening}")
            parts.append(self.expression())
        self.opening = outside
        return tuple(parts), self.take()

    def brackets(self) -> Tree:
        """Brackets that group, bars that measure, or square brackets that join matrices."""
        if not (opening := self.accept(*_CLOSERS)):
            raise _unbound(self.peek())
        parts, closer = self.listed(opening)
        if len(parts) > 1 and opening != "[":
            raise UnreadableError(f"a list after {opening} is not arithmetic")
        tree = parts[0] if len(parts) == 1 else Tree("beside", parts)
        if opening in _BARS:
            tree = Tree("function", (tree,), "abs")
        elif opening in _DOUBLE_BARS:
            which = spell(closer.sub)
            if which not in ("", "F", r"\text{F}", "2"):
                raise UnreadableError(f"the norm with subscript {which} is not known")
            tree = Tree("function", (tree,), "norm2" if which == "2" else "norm")
            closer = replace(closer, sub=())
        return self.raised(tree, closer)

    def function(self) -> Tree:
        """A named function, such as sin θ, sin²(θ), sinh⁻¹ x, log₂ x or max(a, b)."""
        atom = self.take()
        name, base = function_name(atom), ()
        if spell(atom.sup) == "-1":
            if name not in INVERSES:
                raise UnreadableError(f"the inverse of {name} is not known")
            name, atom = INVERSES[name], replace(atom, sup=())
        if name == "log":
            base, atom = atom.sub, replace(atom, sub=())  # type: ignore[assignment]
        closer = _END
        if opening := self.accept(*_BRACKETS):
            arguments, closer = self.listed(opening)
        else:
            arguments = (self.bare_argument(name),)
        if (len(arguments) > 1) != (name in ("max", "min")):
            raise UnreadableError(f"{name} has the wrong number of arguments")
        tree = Tree("function", arguments, name)
        if base:
            tree = Tree("divide", (tree, Tree("function", (self.inner(base),), name)))
        return self.raised(self.raised(tree, atom), closer)

    def bare_argument(self, function: str) -> Tree:
        """One factor, or a number times one, where nothing that follows could belong to it."""
        first, tree = self.peek(), self.factor()

        def more() -> bool:
            return self.factor_follows() and function_name(self.peek()) not in FUNCTIONS

        if tree.kind == "number" and more():
            tree = Tree("multiply", (tree, self.factor()))
        if more() and first.name != r"\frac":
            raise UnreadableError(f"the argument of {function} needs brackets")
        return tree

    def series(self) -> Tree:
        """A sum or product over an index, whose limits are both given or both left out."""
        atom = self.take()
        index, equals, first = atom.sub[:1], atom.sub[1:2], atom.sub[2:]
        limited = equals == (Atom("="),) and bool(first and atom.sup)
        if not index or not (limited or not (equals or atom.sup)):
            raise UnreadableError(rf"write {spell((atom,))} as {atom.name}_{{p=1}}^{{n}}")
        limits = (self.inner(first), self.inner(atom.sup)) if limited else ()
        self.indices.append(spell(index))
        body = self.term()
        return Tree(atom.name[1:], (body, *limits), self.indices.pop())

    def construction(self, atom: Atom) -> Tree:
        """An atom that holds rows of its own, or a constant."""
        if atom.sup and spell((replace(atom, sup=()),)) in ("e", r"\text{e}"):
            return Tree("function", (self.inner(atom.sup),), "exp")
        match atom.name:
            case r"\frac" if atom.sup:
                raise UnreadableError("a fraction with an exponent needs brackets")
            case r"\frac":
                tree = Tree("divide", tuple(map(self.inner, atom.arguments)))
            case r"\sqrt":
                tree = Tree("power", (self.inner(atom.arguments[0]), number(0.5)))
            case r"\binom" | r"\overline":
                tree = Tree("function", tuple(map(self.inner, atom.arguments)), atom.name[1:])
            case r"\underbrace" if [mark.name for mark in atom.sub] == [r"\text"]:  # a caption
                return self.raised(self.inner(atom.arguments[0]), replace(atom, sub=()))
            case r"\underbrace":
                return self.copies(atom)
            case "matrix":
                lines = (tuple(map(self.inner, line.arguments)) for line in atom.arguments[0])
                tree = Tree("above", tuple(Tree("beside", cells) for cells in lines))
            case r"\pi":
                tree = number(math.pi)
            case _:
                raise _unbound(atom)
        return self.raised(tree, atom)

    def copies(self, atom: Atom) -> Tree:
        """A block, dots and the same block, over a brace that counts them."""
        (row,) = atom.arguments
        middle = len(row) // 2
        block = row[:middle]
        if row != (*block, Atom(r"\cdots"), *block) or not block or not atom.sub or atom.sup:
            raise UnreadableError(r"write a repeated block as \underbrace{A \cdots A}_{k}")
        return Tree("copies", (self.inner(block), self.inner(atom.sub)))


def _printed_names(point: Point, equation: Row) -> list[tuple[Row, str]]:
    """How each bound name prints, the longest first."""
    names = [(typeset(name), name) for name in point]
    for row, name in list(names):
        if not row or _has_loose_sign(row):
            raise UnreadableError(f"{name!r} is not a symbol: bind its parts one by one")
        # A name may be printed in bold, if the equation never prints it plain as well.
        if not _contains(equation, row[0]):
            letter = Atom(row[0].name, row[0].arguments)
            bold = replace(row[0], name=r"\mathbf", arguments=((letter,),))
            names.append(((bold, *row[1:]), name))
    return sorted(names, key=lambda item: (-len(item[0]), not item[0][-1].sup))


def _contains(row: Row, wanted: Atom) -> bool:
    return any(
        (atom.name, atom.arguments, atom.sub) == (wanted.name, wanted.arguments, wanted.sub)
        or _contains(atom.sup, wanted)
        or (atom.name != r"\mathbf" and any(_contains(part, wanted) for part in atom.arguments))
        for atom in row
    )


def _has_loose_sign(row: Row) -> bool:
    """As one symbol, a + b would hide that 2a + b does not double b."""
    depth = 0
    for atom in row:
        depth += atom.name in (*_BRACKETS, r"\lVert", r"\lvert", r"\langle")
        depth -= atom.name in (")", "]", r"\}", r"\rVert", r"\rvert", r"\rangle")
        if depth == 0 and atom.name in ("+", "-") and row[0].name not in ("|", r"\|"):
            return True
    return False


def _is_numeric(fraction: Atom) -> bool:
    return all(atom.name.isdecimal() for row in fraction.arguments for atom in row)


def function_name(atom: Atom) -> str:
    """The word that an atom prints, which may be the name of a function."""
    if atom.name == r"\text":
        return spell(atom.arguments[0]).lower()
    return atom.name[1:] if atom.name.startswith("\\") and not atom.arguments else ""


def _unbound(atom: Atom) -> UnreadableError:
    return UnreadableError(f"{spell((atom,))} is neither a bound symbol nor arithmetic")
