"""What a student is told."""

import numpy as np
import pytest

import eqcheck as check


def apply(answer):
    return answer(3) - 9


def counts(answer):
    raise check.CheckError("there is no sixth person.")


def unwritten(x):
    raise NotImplementedError


def test_no_answer_and_right_answers(capsys):
    check.attempt(None, apply)
    check.attempt(unwritten, apply)
    check.attempt(lambda x: x * x, apply)
    check.attempt(0.5, abs, tolerance=0.5)
    verdicts = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == ["No", "No", "Correct:", "Correct:"]


@pytest.mark.parametrize(
    ("answer", "judge", "options", "message"),
    [
        (2.2, apply, {}, "the answer is 2.2, which the judge cannot use. .*not callable"),
        (2.2, apply, {"expects": "a function of λ"}, "is 2.2.* It should be a function of λ.$"),
        (lambda: 1, apply, {"expects": "a function of λ"}, "argument.*should be a function of λ"),
        (lambda x: x(), apply, {}, "function raises TypeError: 'int' object is not callable.$"),
        (lambda x: x / 0, apply, {}, "your function raises ZeroDivisionError"),
        (lambda x: unknown, apply, {}, "your function raises NameError"),  # noqa: F821
        (lambda x: None, apply, {}, "returns nothing .is a return missing"),
        (lambda x: None, apply, {"shape": ()}, "returns nothing.*expects one number.$"),
        (lambda x: [[9]], apply, {"shape": (1,)}, r"\(1, 1\).*expects an array of shape \(1,\)"),
        (np.ones((2, 1)), sum, {"shape": (2,)}, r"shape \(2, 1\). It should be .* shape \(2,\)"),
        (len, abs, {"expects": "a number"}, "is a function, which.*It should be a number.$"),
        (lambda x: x, apply, {}, "its gap from the simulation is 6, and should be 0."),
        (0.2, abs, {"tolerance": 0.1, "measures": "your miss"}, "your miss is 0.2.*at most 0.1."),
        (np.nan, abs, {}, "not finite"),
        (6, counts, {}, "Not yet: there is no sixth person."),
    ],
)
def test_a_wrong_answer_is_explained(answer, judge, options, message):
    with pytest.raises(check.CheckError, match=message) as failure:
        check.attempt(answer, judge, **options)
    assert failure.value._render_traceback_() == [str(failure.value)]


def test_a_judge_whose_own_cells_were_not_run_does_not_blame_the_answer(shell, capsys):
    def judge(square):
        return square(GENERIC) - 9  # noqa: F821

    with pytest.raises(NameError):
        check.attempt(lambda x: x * x, judge)
    check.allow_play()
    check.attempt(lambda x: x * x, judge)
    assert capsys.readouterr().out.startswith("Not marked: name 'GENERIC' is not defined. First")
