"""A failed check raises, unless a student is playing."""

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

import eqcheck as check


@pytest.mark.parametrize("missing", ["permission", "keyboard", "kernel", "student"])
def test_play_needs_every_condition(shell, monkeypatch, missing):
    if missing != "permission":
        check.allow_play()
    if missing == "keyboard":
        shell.request["allow_stdin"] = False
    if missing == "kernel":
        del shell.kernel
    if missing == "student":
        monkeypatch.setenv("EQCHECK_CHAPTER", "built.md")
    with pytest.raises(check.CheckError):
        check.identity("a", 1, 2, statement="two numbers")


def test_in_play_each_failure_is_named(shell, printing, displayed, capsys):
    printing("y = 3 k")
    check.allow_play()
    check.identity("a", 1, 2, statement="two numbers")
    check.claim("b", "It is.", 1, above=2, control=("x", 0))
    check.formula("eq-a", [{"y": k, "k": k} for k in (2, 3)])
    check.definition(["eq-a", "eq-b"], [])
    check.attempt(2, abs)
    assert [bundle["text/plain"].split(":")[0] for bundle in displayed] == [
        "⚠ Identity no longer holds (a)",
        "⚠ Claim no longer holds (b)",
        "⚠ Formula no longer holds (eq-a)",
        "⚠ Definition no longer holds (eq-a, eq-b)",
    ]
    assert capsys.readouterr().out.startswith("Not yet: its gap")


def test_in_play_a_claim_gives_its_sentence_and_what_changed(shell, displayed):
    check.allow_play()
    check.claim("b", "The rule leads.", 1.5, above=2, control=("x", 0))
    check.claim("c", "It settles.", float("nan"), above=2, control=("x", 0))
    assert "“It settles.” Its samples must be one finite number" in displayed[1]["text/plain"]
    assert displayed[0]["text/plain"].endswith(
        "“The rule leads.” It now measures 1.5, and must be above 2."
    )


def test_in_play_a_true_statement_with_a_weak_check_says_so(shell, printing, displayed):
    printing("y = k r")
    check.allow_play()
    check.claim("b", "It is.", 3, above=2, control=("x", 4))
    check.claim("c", "It is.", 3, above=2, control=("x", float("nan")))
    check.formula("eq-a", [{"y": k, "k": k, "r": 1} for k in (2, 3)])
    texts = [bundle["text/plain"] for bundle in displayed]
    assert ["holds, but its test is weaker" in text for text in texts] == [True] * 3
    assert "“It is.” But its control, x, measures 4, and may be above 2 too." in texts[0]


def test_a_failure_names_the_equations_number_and_prints_no_matrix(printing):
    printing(r"A = B^\top \tag{2.8}", "student.ipynb")
    points = [{"A": np.eye(3, n), "B": np.ones((n, 3))} for n in (4, 5)]
    with pytest.raises(
        check.CheckError, match=r"^Equation \(2\.8\) fails.* a 3 × 4 matrix"
    ) as failure:
        check.formula("eq-a", points)
    assert "[" not in str(failure.value)


def test_play_is_not_allowed_in_a_script(shown):
    check.allow_play()
    with pytest.raises(check.CheckError):
        check.identity("a", 1, 2, statement="two numbers")


def test_a_failure_only_reports_when_play_is_allowed_and_a_person_runs_the_cell(shown):
    manager, kernel = start_new_kernel()
    cell = """
check.identity("first", 1, 2, statement="two numbers")
check.claim("second", "It is.", 1, above=2, control=("x", 0))
check.formula("$y = 3 k$", [{"y": 1, "k": 1}])
check.attempt(2.2, lambda answer: answer(1))
"""

    def run(code, by_hand):
        outputs = []
        reply = kernel.execute_interactive(code, allow_stdin=by_hand, output_hook=outputs.append)
        return reply["content"]["status"], str([output["content"] for output in outputs])

    try:
        assert run("from systematicity.book import check" + cell, by_hand=True)[0] == "error"
        assert run("check.allow_play()" + cell, by_hand=False)[0] == "error"
        status, text = run(cell, by_hand=True)
        assert status == "ok"
        for kind in ("Identity", "Claim", "Formula"):
            assert f"⚠ {kind} no longer holds" in text
        assert "Not yet: the answer is 2.2" in text
        as_the_build = "import os; os.environ['EQCHECK_CHAPTER'] = 'a.md'"
        assert run(as_the_build + cell, by_hand=True)[0] == "error"
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
