"""The checks that read LaTeX from the page: formulas, definitions and refutations."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqcheck import badges, kernel, source
from eqcheck.comparison import ROUND_OFF, Standard, discrepancy, hides_a_boundary, largest_term
from eqcheck.evaluation import evaluate
from eqcheck.failures import CheckError, WeakCheckError, reported
from eqcheck.latex import read, read_expression
from eqcheck.misprints import misprints
from eqcheck.tolerances import stated_cause
from eqcheck.trees import Chain, Point, Statement, Tree, sides

_COARSE_ROUND_OFF = 1e-6  # relative, of measurements in single precision


def formula(
    labels: str | Sequence[str],
    points: Iterable[Point],
    *,
    tolerance: float = ROUND_OFF,
    cause: str | None = None,
    relative: bool = False,
    approximate: bool = False,
    equals: str | None = None,
    relations: int | None = None,
    against: str | None = None,
    sources: Sequence[str] = (),
    corrects: Sequence[str] = (),
) -> None:
    r"""Compare printed formulas with measurements, and make sure that misprints would fail.

    Parameters
    ----------
    labels
        The label of a displayed equation, the text of an inline formula with its dollars, or a
        list of either.
    points
        At least two settings. Each maps the LaTeX of every symbol to its value, and one side's
        value was measured without the formula. Numbers and one-dimensional arrays are scalars,
        arrays with two axes are matrices, and a vector is a column. A function is a callable. In
        a sum over ``p``, a symbol such as ``f_p`` is the list of its values from ``p = 1``, or a
        dictionary of them by ``p``. A formula ignores the symbols that it does not print, so one
        set of points can serve a whole passage.
    tolerance, cause
        The largest gap allowed between sides, and where it comes from, unless it is round-off.
    relative
        Whether a gap is divided by the size of the sides.
    approximate
        Whether the formula itself is an approximation. It must then print ``\approx``, and any
        ``=`` in it must hold to round-off.
    equals
        For an expression with no equals sign: the key in ``points`` of its measured value.
    relations
        How many signs such as ``=`` and ``<`` the displayed equations print between them. Give it
        where one prints several: if a statement is lost, the rest is still true, and only this
        count can notice.
    against
        What the formula was compared with, such as ``"the weights of a simulated network"``.
    sources
        The places in cited works that the check agrees with, such as ``"smith:4"`` for an equation
        or ``"smith:table-1"``.
    corrects
        The places in cited works that the check corrects, named in the same way.

    Raises
    ------
    CheckError
        If a formula is wrong or unreadable, or if a misprint of it passes too.

    Examples
    --------
    A chapter checks its own text. This example writes a page to check.

    >>> import contextlib, itertools, pathlib, tempfile
    >>> points = [{"P": len(list(itertools.product("01", repeat=n))), "n": n} for n in (3, 5)]
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     _ = pathlib.Path("page.md").write_text("There are $P = 2^n$ patterns.")
    ...     formula("$P = 2^n$", points, against="a count")  # doctest: +ELLIPSIS
    ✓ Formula checked ($P = 2^n$): ...
    """
    standard = tolerance, relative, approximate
    options = _Options(*standard, cause, equals, relations, against, sources, corrects)
    _check("formula", _confirm, labels, points, options)


def definition(labels: str | Sequence[str], points: Iterable[Point], **options: Any) -> None:
    r"""Compare printed definitions with the code that implements them.

    The ``options`` and the test are those of :func:`formula`. The promise is smaller: the page
    and the code agree, but nothing was measured.

    Examples
    --------
    >>> import contextlib, pathlib, tempfile
    >>> points = [{r"\tau": 1 / rate, "a": rate} for rate in (0.02, 0.3)]
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     _ = pathlib.Path("page.md").write_text(r"Let $\tau = 1/a$.")
    ...     definition(r"$\tau = 1/a$", points)  # doctest: +ELLIPSIS
    ✓ Definition checked ($\tau = 1/a$): ...
    """
    _check("definition", _confirm, labels, points, _Options(**options))


def refute(labels: str | Sequence[str], points: Iterable[Point], **options: Any) -> None:
    r"""Show that a formula which the page quotes as wrong does fail.

    The ``options`` are those of :func:`formula`. Each statement must be readable, and must miss by
    more than the tolerance, and by more than round-off, at some point where its sides are finite.

    Examples
    --------
    >>> import contextlib, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     _ = pathlib.Path("page.md").write_text("It is not true that $P = 2n$.")
    ...     refute("$P = 2n$", [{"P": 8, "n": 3}, {"P": 32, "n": 5}])  # doctest: +ELLIPSIS
    ✗ Shown not to hold ($P = 2n$): ...
    """
    _check("refutation", _disprove, labels, points, _Options(**options))


@dataclass(frozen=True)
class _Options(Standard):
    """The keywords of :func:`formula`, which the other two checks share."""

    cause: str | None = None
    equals: str | None = None
    relations: int | None = None
    against: str | None = None
    sources: Sequence[str] = ()
    corrects: Sequence[str] = ()


@dataclass(frozen=True)
class _Equation:
    """A printed formula that has been read."""

    label: str
    printed: source.Printed
    statements: list[Statement]

    @property
    def symbols(self) -> set[str]:
        return {name for line in self.statements for side in sides(line) for name in side.symbols()}

    @property
    def relations(self) -> list[str]:
        return [sign for line in self.statements for chain in line for sign in chain.relations]

    def error(self, problem: str, kind: type[CheckError] = CheckError) -> CheckError:
        number = re.search(r"\\tag\{(.*?)\}", self.printed.latex)  # as a notebook prints it
        name = f"Equation ({number[1]})" if number else self.label
        return kind(f"{name} {problem} ({self.printed.place})")


# Tests an equation, and gives its error and a few words on what was done
_Test = Callable[[_Equation, Sequence[Point], Standard], tuple[float | None, str]]


def _check(
    kind: str, test: _Test, labels: str | Sequence[str], points: Iterable[Point], options: _Options
) -> None:
    """Read the equations, test each one, and show its badge."""
    names = [labels] if isinstance(labels, str) else list(labels)
    together = ", ".join(names)
    citing = badges.citing(options.sources, options.corrects, options.against)
    equations: list[_Equation] = []
    with reported(kind, together):
        cause = stated_cause(together, options.tolerance, options.cause)
        bound = _bind(together, points)
        equations = list(_read(kind, names, bound[0], options.equals))
        _require_count(equations, options.relations)
    for equation in equations:
        with reported(kind, equation.label):
            try:
                error, detail = test(equation, bound, options)
            except ValueError as problem:
                raise equation.error(f"cannot be evaluated: {problem}") from None
            record = {"label": equation.label, "kind": kind, **citing}
            outcome = {"error": error, "tolerance": options.tolerance, "passed": True}
            how = {"cause": cause, "relative": options.relative, "detail": detail}
            what = {"latex": source.tidy(equation.printed.latex), "file": equation.printed.file}
            extras = {"approximate": options.approximate, "symbols": sorted(equation.symbols)}
            count = {"relations": len(equation.relations), "counted": options.relations is not None}
            badges.show({**record, **outcome, **how, **what, **extras, **count})


def _bind(label: str, points: Iterable[Point]) -> list[Point]:
    bound = [{name: _numeric(value) for name, value in point.items()} for point in points]
    if len(bound) < 2:
        raise CheckError(f"{label}: give at least two points")
    shared = [name for name in bound[0] if all(name in point for point in bound)]
    return [{name: point[name] for name in shared} for point in bound]


def _numeric(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {index: _numeric(entry) for index, entry in value.items()}
    return value if callable(value) else np.asarray(value, dtype=float)


def _read(kind: str, labels: list[str], point: Point, equals: str | None) -> Iterator[_Equation]:
    """The equations that are printed."""
    for label in labels:
        place = ""
        try:
            printed = source.find(label)
            place = f" ({printed.place})"
            yield _Equation(label, printed, _statements(printed.latex, point, equals))
        except source.NotPrintedError as missing:
            if source.tested_file() or not kernel.request():  # a notebook may be unsaved
                raise CheckError(str(missing)) from None
            badges.show(badges.unpassed(label, kind, f"{missing}."))
        except ValueError as problem:
            raise CheckError(f"{label} cannot be read: {problem}{place}") from None


def _require_count(equations: list[_Equation], stated: int | None) -> None:
    displayed = [equation for equation in equations if not source.is_inline(equation.label)]
    count = sum(len(equation.relations) for equation in displayed)
    if displayed and stated not in (None, count):
        labels = ", ".join(equation.label for equation in displayed)
        raise CheckError(f"{labels}: the check has relations={stated}, but the page prints {count}")


def _statements(latex: str, point: Point, equals: str | None) -> list[Statement]:
    """What is printed; or, for a bare expression, that it equals its measured value."""
    if equals is None:
        return read(latex, point)
    if equals not in point:
        raise ValueError(f"equals={equals!r} is not a key of the points")
    symbols = {name: value for name, value in point.items() if name != equals}
    return [(Chain((Tree("symbol", value=equals), read_expression(latex, symbols)), ("=",)),)]


def _confirm(equation: _Equation, points: Sequence[Point], standard: Standard) -> tuple[float, str]:
    """The equation holds at every point, and none of its misprints does."""
    if standard.approximate and r"\approx" not in equation.relations:
        raise equation.error(r"fails: it is an approximation, and must print \approx")
    errors, rejected = [], 0
    for statement in equation.statements:
        errors += [_require_true(equation, statement, point, standard) for point in points]
        if any(len(set(chain.sides)) < len(chain.sides) for chain in statement):
            raise equation.error("says nothing: two of its sides are the same")
        if hides_a_boundary(statement, points):
            raise equation.error(
                "fails: it joins a strict inequality to one that is not strict. "
                "If that is meant, add a point on the boundary"
            )
    settings = _count_settings(equation, points)
    for statement in equation.statements:
        rejected += _reject_misprints(equation, statement, points, standard)
    read_from = f"Read from {equation.printed.file}"
    return max(errors), f"{read_from}: {settings} settings, {rejected} misprints rejected"


def _count_settings(equation: _Equation, points: Sequence[Point]) -> int:
    """How many of the points differ. A lone symbol, as in y = 3, is the same at them all."""
    names = equation.symbols if len(equation.symbols) > 1 else points[0].keys()
    settings = {tuple(_fingerprint(point[name]) for name in names) for point in points}
    if len(settings) < 2:
        raise equation.error("is tested too weakly: its points are all the same", WeakCheckError)
    return len(settings)


def _fingerprint(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return tuple(map(_fingerprint, value.values()))
    return value if callable(value) else (value.shape, value.tobytes())


def _require_true(
    equation: _Equation, statement: Statement, point: Point, standard: Standard
) -> float:
    error = discrepancy(statement, point, standard)
    if error <= standard.tolerance:
        return error
    found = " and ".join(_brief(evaluate(side, point)) for side in sides(statement))
    used = (name for name in point if name in equation.symbols and not callable(point[name]))
    setting = ", ".join(f"{name} = {_brief(point[name])}" for name in used)
    size = f" by {error:.3g} (tolerance {standard.tolerance:g})" if np.isfinite(error) else ""
    raise equation.error(f"fails{size}. Its sides are {found}, at {setting}")


def _brief(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{len(value)} terms"
    if np.ndim(value) > 1:
        return f"a {' × '.join(map(str, value.shape))} matrix"
    return np.array2string(value, threshold=8, edgeitems=2) if np.ndim(value) else str(value)


def _reject_misprints(
    equation: _Equation, statement: Statement, points: Sequence[Point], standard: Standard
) -> int:
    rejected = 0
    for misprint in misprints(statement, points[0]):
        try:
            gaps = (discrepancy(misprint.statement, point, standard) for point in points)
            passes = all(gap <= standard.tolerance for gap in gaps)
        except (ValueError, RuntimeError):  # a bound torch layer refuses a shape with the latter
            passes = False
        if passes and not misprint.is_harmless(points[0]):
            raise equation.error(
                f"is tested too weakly: it also passes with {misprint.description}. "
                "Use more generic points, or a smaller tolerance",
                WeakCheckError,
            )
        rejected += not passes
    return rejected


def _disprove(
    equation: _Equation, points: Sequence[Point], standard: Standard
) -> tuple[float | None, str]:
    """Every statement fails somewhere, by more than the tolerance."""
    misses = []
    for statement in equation.statements:
        gaps = [
            discrepancy(statement, point, standard)
            for point in points
            if _misses_clearly(statement, point)
        ]
        if max(gaps, default=0) <= standard.tolerance:
            raise equation.error("is quoted as wrong, but no point shows it to fail")
        misses.append(max(gaps))
    error = min(misses) if np.isfinite(min(misses)) else None  # an inequality has no gap
    return error, f"Read from {equation.printed.file}: it fails within {len(points)} settings"


def _misses_clearly(statement: Statement, point: Point) -> bool:
    """Whether it fails here, and not through round-off or for want of a finite value."""
    if not all(np.isfinite(evaluate(side, point)).all() for side in sides(statement)):
        return False
    round_off = max(ROUND_OFF, _COARSE_ROUND_OFF * largest_term(sides(statement), point))
    return discrepancy(statement, point, Standard()) > round_off
