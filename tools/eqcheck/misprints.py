"""Plausible misprints of an equation. A check that accepts one of them is too weak."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from eqcheck.evaluation import evaluate
from eqcheck.functions import is_matrix
from eqcheck.trees import INEQUALITIES, Chain, Point, Statement, Tree, number

T = TypeVar("T")
Change = tuple[str, Tree]  # a description, and the tree that results

_REVERSED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
_ZERO = number(0)
_TRANSPOSE_DROPPED = "a transpose dropped"
_DRAWS = 12  # enough for some to fall inside the domain of a root or a logarithm


@dataclass(frozen=True)
class Misprint:
    """A statement with one small change."""

    description: str
    statement: Statement
    side: Tree | None = None  #: The side that changed, unless it was a relation.
    originals: tuple[Tree, ...] = ()  #: The sides of its chain as they are printed.

    def is_harmless(self, point: Point) -> bool:
        """Whether the new side only says again what a printed side says, as 1³ does for 1²."""
        # Who prints a transpose says that the matrix need not be symmetric.
        symmetry = not self.description.startswith(_TRANSPOSE_DROPPED)
        return self.side is not None and any(
            _same_everywhere(self.side, original, point, symmetry) for original in self.originals
        )


def misprints(statement: Statement, point: Point) -> Iterator[Misprint]:
    """Each small change. ``point`` tells which symbols there are, and which are matrices."""
    for position, chain in enumerate(statement):
        for at, relation in enumerate(chain.relations):
            if relation in INEQUALITIES:
                turned = replace(chain, relations=_with(chain.relations, at, _REVERSED[relation]))
                yield Misprint(f"{relation} reversed", _with(statement, position, turned))
        for at, side in enumerate(chain.sides):
            for description, changed in _of_side(side, chain, point):
                misprinted = replace(chain, sides=_with(chain.sides, at, changed))
                new = _with(statement, position, misprinted)
                yield Misprint(f"{description} on side {at + 1}", new, changed, chain.sides)


def _of_side(side: Tree, chain: Chain, point: Point) -> Iterator[Change]:
    if side == _ZERO:
        return
    is_symbol = side.kind == "symbol"
    # Of a product that is 0, some factors may be 0 without the others.
    is_null = side.kind == "multiply" and _ZERO in chain.sides
    for description, changed in _swaps(side, point) if is_symbol else _of_tree(side, point):
        if not (is_null and description == "a factor dropped"):
            yield description, changed
    # A weaker bound on a measurement is still true, and so is any multiple of "x = 0".
    is_bounded = is_symbol and any(relation in INEQUALITIES for relation in chain.relations)
    if not (is_bounded or side.kind == "number" or _ZERO in chain.sides):
        yield from _rescalings(side)


def _of_tree(tree: Tree, point: Point) -> Iterator[Change]:
    yield from _of_root(tree, point)
    if tree.kind == "entry":
        return
    for at, operand in enumerate(tree.operands):
        terms = _rescalings(operand) if tree.kind == "add" else ()
        for description, changed in (*_of_tree(operand, point), *terms):
            yield description, replace(tree, operands=_with(tree.operands, at, changed))
    yield from _omissions(tree)


def _of_root(tree: Tree, point: Point) -> Iterator[Change]:
    match tree.kind:
        case "number":
            for value in (tree.value + 1, -tree.value):
                yield f"{tree.value:g} changed to {value:g}", number(value)
        case "symbol":
            yield from _swaps(tree, point)
            if not is_matrix(point[tree.value]):
                yield f"{tree.value} squared", Tree("power", (tree, number(2)))
        case "negate":
            yield "a minus sign dropped", tree.operands[0]
        case "transpose":
            yield _TRANSPOSE_DROPPED, tree.operands[0]
        case "multiply":
            yield from _reorderings(tree, point)
        case "divide":
            yield "a denominator dropped", tree.operands[0]
        case "function" | "call" if tree.value not in ("norm", "norm2"):
            yield f"{tree.value} dropped", tree.operands[0]
        case "kronecker" | "beside" | "above":
            yield "blocks in the other order", replace(tree, operands=tree.operands[::-1])


def _omissions(tree: Tree) -> Iterator[Change]:
    if tree.kind == "power":
        yield "an exponent dropped", tree.operands[0]
    if tree.kind in ("add", "multiply", "elementwise"):
        for at in range(len(tree.operands)):
            rest = (*tree.operands[:at], *tree.operands[at + 1 :])
            part = "term" if tree.kind == "add" else "factor"
            yield f"a {part} dropped", replace(tree, operands=rest) if rest[1:] else rest[0]


def _reorderings(product: Tree, point: Point) -> Iterator[Change]:
    """The last two factors change places, if both hold a matrix."""
    front, last = product.operands
    *rest, before = front.operands if front.kind == "multiply" else (front,)
    if all(any(np.ndim(point[name]) > 1 for name in tree.symbols()) for tree in (before, last)):
        swapped = Tree("multiply", (last, before))
        whole = Tree("multiply", (*rest, swapped)) if rest else swapped
        yield "two factors in the other order", whole


def _rescalings(tree: Tree) -> Iterator[Change]:
    yield "a sign flipped", Tree("negate", (tree,))
    yield "a term doubled", Tree("multiply", (number(2), tree))


def _swaps(symbol: Tree, point: Point) -> Iterator[Change]:
    """The same letter with another subscript."""
    letter, mark, _ = symbol.value.partition("_")
    for other in (name for name, value in point.items() if not callable(value)):
        if mark and other != symbol.value and other.startswith(letter + mark):
            yield f"{symbol.value} swapped for {other}", Tree("symbol", value=other)


def _with(items: tuple[T, ...], at: int, item: T) -> tuple[T, ...]:
    return (*items[:at], item, *items[at + 1 :])


def _same_everywhere(first: Tree, second: Tree, point: Point, symmetry: bool) -> bool:
    """Two expressions that agree on random values are the same expression."""
    if first == second:
        return True
    random = np.random.default_rng(0)
    # The counts of sums and of copies must go on fitting the arrays.
    counted = (tree for tree in second.walk() if tree.kind in ("sum", "prod", "copies"))
    counts = {name for tree in counted for count in tree.operands[1:] for name in count.symbols()}
    compared = False
    for _ in range(_DRAWS):
        generic = {
            name: x if name in counts else _like(x, random, symmetry) for name, x in point.items()
        }
        try:
            a, b = evaluate(first, generic), evaluate(second, generic)
            if not np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True):
                return False
        except ValueError:
            return False
        compared |= bool(np.isfinite(a).any())
    return compared


def _like(value: Any, random: np.random.Generator, symmetry: bool) -> Any:
    """A random value of the same shape, and with ``symmetry``, as symmetric or diagonal."""
    if not isinstance(value, np.ndarray):  # a function, or the terms of a sum
        return value
    if not is_matrix(value):
        return np.exp(random.normal(0, 0.7, value.shape))
    drawn = np.asarray(random.normal(size=value.shape))
    if not (symmetry and value.shape == value.T.shape and _close(value, value.T)):
        return drawn
    if _close(value, value[0, 0] * np.eye(len(value))):  # it commutes with everything
        return drawn[0, 0] ** 2 * np.eye(len(value))
    is_diagonal = _close(value, np.diag(np.diag(value)))
    return np.diag(np.diag(drawn) ** 2) if is_diagonal else drawn @ drawn.T


def _close(matrix: Any, other: Any) -> bool:
    return bool(np.abs(matrix - other).max() <= 1e-6 * np.abs(matrix).max())
