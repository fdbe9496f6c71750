"""Marking a student's answer to a chapter's problem."""

import reprlib
from collections.abc import Callable
from functools import wraps
from inspect import isclass, isfunction
from traceback import walk_tb
from typing import Any

import numpy as np

from eqcheck.comparison import ROUND_OFF
from eqcheck.failures import CheckError, playing

_Shape = tuple[int, ...]


class _WrongAnswerError(CheckError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would only lead into the judge."""
        return [str(self)]


def attempt(
    answer: Any,
    judge: Callable[[Any], float],
    *,
    tolerance: float = ROUND_OFF,
    expects: str | None = None,
    shape: tuple[int, ...] | None = None,
    measures: str = "its gap from the simulation",
) -> None:
    """Mark a student's answer, and print the verdict.

    Parameters
    ----------
    answer
        The answer. There is none yet while it is ``None``, or raises ``NotImplementedError``.
    judge
        Gives an answer's error. To name a particular fault, it can raise ``CheckError``.
    tolerance
        The largest error of a right answer.
    expects
        What kind of thing the answer is, such as ``"a function of λ and δ"``.
    shape
        The shape of the answer, or of what it returns if it is a function: ``()`` for one number.
    measures
        What the judge's number is, such as ``"the relative error of your rise time"``.

    Raises
    ------
    CheckError
        For a wrong answer, unless :func:`allow_play` is in force.

    Examples
    --------
    >>> attempt(lambda x: x * x, lambda square: square(3) - 9)
    Correct: the answer agrees with the simulation.
    """
    if answer is None:
        print("No answer yet: replace None, and run this cell.")
        return
    wanted = f" It should be {expects}." if expects else ""
    try:
        fault = _fault(abs(_judged(answer, judge, wanted, shape)), tolerance, measures)
    except NotImplementedError:
        print("No answer yet: replace the line that raises NotImplementedError, and run this cell.")
        return
    except NameError as problem:
        if not playing():
            raise
        print(f"Not marked: {problem}. First run the cells above this one, folded ones too.")
        return
    except CheckError as problem:
        fault = str(problem) or "the answer is wrong."
    if not fault:
        print("Correct: the answer agrees with the simulation.")
    elif playing():
        print(f"Not yet: {fault}")
    else:
        raise _WrongAnswerError(f"Not yet: {fault}")


def _judged(answer: Any, judge: Callable[[Any], float], wanted: str, shape: _Shape | None) -> float:
    """The judge's number. A ``CheckError`` says what was given instead, and what is ``wanted``."""
    got = f"the answer is {_described(answer)}"

    def watched(*arguments: Any, **keywords: Any) -> Any:
        nonlocal got
        value = answer(*arguments, **keywords)
        got = f"your function returns {_described(value)}"
        if shape is not None and (value is None or _shape(value) != shape):
            raise CheckError(f"{got}, where the judge expects {_sized(shape)}.{wanted}")
        return value

    if shape is not None and not callable(answer) and _shape(answer) != shape:
        raise CheckError(f"{got}.{wanted or f' It should be {_sized(shape)}.'}")
    try:
        return float(judge(wraps(answer)(watched) if isfunction(answer) else answer))
    except (CheckError, NotImplementedError):
        raise
    except Exception as problem:  # a student's code can raise anything
        error = f"{type(problem).__name__}: {problem}."
        if any(frame.f_code is watched.__code__ for frame, _ in walk_tb(problem.__traceback__)):
            raise CheckError(f"your function raises {error}{wanted}") from None
        if isinstance(problem, NameError):
            raise  # it is the judge that lacks something
        detail = f" Trying it gave {error}" if isclass(answer) or not wanted else ""
        raise CheckError(f"{got}, which the judge cannot use.{wanted}{detail}") from None


def _shape(value: Any) -> _Shape:
    """NumPy would refuse a ragged list, or one of tensors that have gradients."""
    if isinstance(value, list | tuple | set):
        return (len(value), *(max(map(_shape, value)) if value else ()))
    return tuple(getattr(value, "shape", ()))


def _sized(shape: _Shape) -> str:
    return f"an array of shape {shape}" if shape else "one number"


def _described(value: Any) -> str:
    if value is None:
        return "nothing (is a return missing?)"
    if callable(value):
        return "a class" if isclass(value) else "a function"
    is_array = hasattr(value, "shape") or len(_shape(value)) > 1
    return _sized(_shape(value)) if is_array else reprlib.repr(value)


def _fault(error: float, tolerance: float, measures: str) -> str | None:
    if not np.isfinite(error):
        return "the answer leads to a value that is not finite. Look for a division or a root."
    if error > tolerance:
        allowed = "0" if tolerance <= ROUND_OFF else f"at most {tolerance:g}"
        return f"{measures} is {error:.3g}, and should be {allowed}."
    return None
