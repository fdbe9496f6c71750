"""The checks that read no LaTeX: identities between arrays, and claims in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eqcheck import badges
from eqcheck.comparison import ROUND_OFF
from eqcheck.failures import CheckError, WeakCheckError, reported
from eqcheck.intervals import ANYWHERE, Range, binomial, half_width
from eqcheck.tolerances import stated_cause


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its 95% interval. It formats like a number.

    Examples
    --------
    >>> f"{Estimate(0.5, 0.4, 0.6):.0%}"
    '50% (95% interval 40% to 60%)'
    """

    value: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        value, low, high = (format(x, style or ".3g") for x in (self.value, self.low, self.high))
        if self.high == np.inf:
            return f"{value} (one sample: an interval needs several)"
        return value if self.low == self.high else f"{value} (95% interval {low} to {high})"


def mean(samples: ArrayLike, within: Range = ANYWHERE) -> Estimate:
    """The mean of independent samples, with Student's interval.

    Parameters
    ----------
    samples
        Finite numbers. A list of one has an endless interval, so it supports no claim. A lone
        number, not in a list, is taken as exact. Booleans get an exact binomial interval.
    within
        The range of possible values, such as ``(0, 1)`` for an accuracy. The interval stops there.

    Examples
    --------
    >>> f"{mean([9, 10, 11]):.1f}"
    '10.0 (95% interval 7.5 to 12.5)'
    >>> f"{mean([0.9, 1, 1], within=(0, 1)):.0%}"
    '97% (95% interval 82% to 100%)'
    >>> f"{mean([True, True]):.0%}"
    '100% (95% interval 16% to 100%)'
    """
    values = np.asarray(samples, dtype=float)
    if values.ndim > 1 or values.size == 0 or not np.isfinite(values).all():
        raise ValueError(f"samples must be one finite number, or a list of several: {values}")
    least, most = within
    if not least - ROUND_OFF <= values.min() <= values.max() <= most + ROUND_OFF:
        raise ValueError(f"samples from {values.min()} to {values.max()} are not within {within}")
    centre = float(values.mean())
    if values.ndim and np.asarray(samples).dtype == bool:
        return Estimate(centre, *binomial(int(values.sum()), len(values)))
    half = float(half_width(values)) if values.ndim else 0.0
    return Estimate(centre, float(max(centre - half, least)), float(min(centre + half, most)))


def identity(
    label: str,
    left: ArrayLike,
    right: ArrayLike,
    *,
    statement: str,
    tolerance: float = ROUND_OFF,
    cause: str | None = None,
    sources: Sequence[str] = (),
    corrects: Sequence[str] = (),
    at: str | None = None,
) -> None:
    """Compare two computed arrays.

    Parameters
    ----------
    label
        A name by which other pages can link to the check.
    left, right
        Arrays of one shape. ``right`` may be one number.
    statement
        What the two arrays are, for the reader.
    tolerance, cause, sources, corrects
        As for :func:`formula`.
    at
        As for :func:`claim`.

    Examples
    --------
    >>> identity("squares", [1, 4], np.square([1, 2]), statement="two lists")  # doctest: +ELLIPSIS
    ✓ Identity checked (squares): ...
    """
    with reported("identity", label):
        cause = stated_cause(label, tolerance, cause)
        a, b = np.asarray(left, dtype=float), np.asarray(right, dtype=float)
        if a.size == 0 or (a.shape != b.shape and b.ndim):
            raise CheckError(f"{label}: cannot compare the shapes {a.shape} and {b.shape}")
        gaps = np.abs(a - b)
        if not gaps.max() <= tolerance:
            worst = tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))
            raise CheckError(
                f"{label} fails ({statement}): at index {worst}, {a[worst]:.12g} against "
                f"{np.broadcast_to(b, a.shape)[worst]:.12g}; tolerance {tolerance:g} ({cause})"
            )
        record = {"label": label, "kind": "identity", "at": at, **badges.citing(sources, corrects)}
        outcome = {"error": float(gaps.max()), "tolerance": tolerance, "passed": True}
        badges.show({**record, **outcome, "cause": cause, "detail": statement.rstrip(".")})


def claim(
    label: str,
    sentence: str,
    measured: ArrayLike,
    *,
    control: tuple[str, ArrayLike],
    above: float | None = None,
    below: float | None = None,
    within: Range = ANYWHERE,
    sources: Sequence[str] = (),
    corrects: Sequence[str] = (),
    leaves_open: Sequence[str] = (),
    at: str | None = None,
) -> None:
    """Test a statement in words: a measurement is within bounds, and its control is outside them.

    Parameters
    ----------
    label
        A name by which other pages can link to the check.
    sentence
        What is claimed, and what is measured.
    measured
        One exact number, or independent samples. The whole 95% interval of their mean must pass.
    control
        A name, and a measurement of the same kind whose whole interval must fail.
    above, below
        The bounds. Give one or both.
    within
        As for :func:`mean`, for both the measurement and the control.
    sources, corrects
        As for :func:`formula`.
    leaves_open
        The places in cited works that the claim bears on, but neither confirms nor corrects.
    at
        A few words of the page's prose. The check's mark goes at the end of their sentence. In a
        book it is better to end that sentence with the role ``claim`` and this label, since the
        build then notices if the check is lost.

    Examples
    --------
    >>> noise = "noise", [0, 1, 2]
    >>> claim("large", "It is large.", [9, 10, 11], above=5, control=noise)  # doctest: +ELLIPSIS
    ✓ Claim checked (large): ...
    """
    with reported("claim", label):
        bounds = {"above": above, "below": below}
        test = " and ".join(f"{word} {x:.3g}" for word, x in bounds.items() if x is not None)
        if not test:
            raise CheckError(f"{label}: give a bound, with above= or below=")
        floor, ceiling = -np.inf if above is None else above, np.inf if below is None else below
        result = _estimate(measured, within, f"{label} fails: “{sentence}” Its", CheckError)
        if not (floor < result.low and result.high < ceiling):
            change = f"It now measures {result:.6g}, and must be {test}"
            raise CheckError(f"{label} fails: “{sentence}” {change}.")
        contrast = _estimate(control[1], within, f"{label}: its control's", WeakCheckError)
        if contrast.high > floor and contrast.low < ceiling:
            rival = f"But its control, {control[0]}, measures {contrast:.6g}, and may be {test} too"
            raise WeakCheckError(f"{label} is too weak: “{sentence}” {rival}.")

        text = f"{sentence} Measured {result}, must be {test}. Control, {control[0]}: {contrast}."
        citing = {**badges.citing(sources, corrects), "leaves_open": list(leaves_open)}
        record = {"label": label, "kind": "claim", "at": at, "sentence": sentence, **citing}
        # A claim's error is how far its interval lies outside its bounds.
        outcome = {"error": 0.0, "tolerance": 0.0, "passed": True, "detail": text}
        values = {"value": result.value, "interval": [result.low, result.high]}
        badges.show({**record, **outcome, **values, "control": contrast.value})


def _estimate(samples: ArrayLike, within: Range, whose: str, failure: type[CheckError]) -> Estimate:
    try:
        return mean(samples, within)
    except ValueError as problem:
        raise failure(f"{whose} {problem}") from None
