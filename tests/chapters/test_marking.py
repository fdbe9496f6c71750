"""Each marked exercise accepts a right answer, and tells a student what is wrong with others."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

from bookpress.extension.folds import names
from bookpress.notebooks.contents import Contents

PAGES = Contents(Path(__file__).parents[2]).texts
CHAPTERS = [name for name, text in PAGES.items() if text.startswith("---") and "def judge" in text]
# The chapter's calls are only recorded: the exercise's, its solution's, and the problem's.
RECORD = """
from systematicity.book import check
attempts, mark = [], check.attempt
check.attempt = lambda answer, judge, **options: attempts.append((answer, judge, options))
"""
TRY = """
import numpy as np
right = {judge: answer for answer, judge, _ in attempts}  # a solution comes after its exercise
asked = {judge: options for _, judge, options in reversed(attempts)}
for judge, options in asked.items():
    odd = np.ones((7, 1))
    for answer in (right[judge], lambda *x: None, lambda *x: odd, odd):
        try:
            mark(answer, judge, **options)
        except check.CheckError as verdict:
            print(verdict)
"""


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_right_answer_is_accepted_and_a_malformed_one_is_explained(name, tmp_path):
    answer = Path(__file__).parent / "answers" / f"{name}.txt"
    cells = jupytext.reads(PAGES[name], "md:myst").cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    code = re.sub("answer = None.*", lambda _: answer.read_text("utf-8"), code)
    (tmp_path / "marking.py").write_text(RECORD + needed_for_marking(code) + TRY, "utf-8")
    command = [sys.executable, "marking.py"]
    result = subprocess.run(
        command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
    )
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    verdicts = re.findall(r"(?m)^(?:Correct|Not yet).*", result.stdout)
    assert len(verdicts) == 4 * code.count("\ndef judge")
    assert all(verdict.startswith("Correct") for verdict in verdicts[::4])
    for verdict in (x for at, x in enumerate(verdicts) if at % 4):
        assert re.match(r"Not yet: (the answer is|your function returns) .*It should be ", verdict)
        assert "Error" not in verdict


@pytest.mark.parametrize("name", CHAPTERS)
def test_what_marks_an_answer_is_called_the_judge(name):
    cells = jupytext.reads(PAGES[name], "md:myst").cells
    judges = [cell.source for cell in cells if re.search("(?m)^def judge", cell.source)]
    labels = [code.partition("\n")[0] for code in judges]
    assert [label for label in labels if not label.startswith("# Setup: the judge")] == []


def needed_for_marking(code):
    """The statements that can affect a call of ``attempt``, so that long runs are left out."""
    needed, kept = set(), []
    for statement in reversed(ast.parse(code).body):
        source = ast.unparse(statement)
        read, changed = names(source)
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            changed |= set(mutated(statement))
        if changed & needed or source.startswith("check.attempt("):
            kept.insert(0, source)
            needed |= read
    return "\n".join(kept)


def mutated(statement):
    """The ``x`` of each ``x[i] = …``, ``x.a = …`` and ``x.method(…)`` with an unused result."""
    for node in ast.walk(statement):
        stored = isinstance(getattr(node, "ctx", None), ast.Store)
        if stored or isinstance(node, ast.Expr):
            while not isinstance(node, ast.Name | None):
                node = getattr(node, "func", None) or getattr(node, "value", None)
                node = node if isinstance(node, ast.AST) else None
            if node and node.id not in ("book", "check", "print"):
                yield node.id
