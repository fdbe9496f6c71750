"""Which file a check reads, and which parts of it."""

import json
import sys
import time

import pytest

from eqcheck import kernel, source


def test_only_the_open_notebook_is_read(printing, monkeypatch):
    printing("old", "copy.ipynb")
    printing("new", "new.md")
    with pytest.raises(ValueError, match=r"ambiguous.*copy.ipynb, cell 1 and new.md:7"):
        source.find("eq-a")
    monkeypatch.setenv("JPY_SESSION_NAME", "book/new.md")
    assert source.find("eq-a") == source.Printed("\nnew\n", "new.md", "new.md:7")


def test_the_running_file_is_found_from_another_folder(printing, monkeypatch):
    printing("here")
    monkeypatch.setenv("JPY_SESSION_NAME", str(printing("jupyter", "book/chapter.md")))
    assert source.find("eq-a").latex.strip() == "jupyter"
    editor = str(printing("editor", "book/open.ipynb"))
    monkeypatch.setattr(sys.modules["__main__"], "__vsc_ipynb_file__", editor, raising=False)
    assert source.find("eq-a").latex.strip() == "editor"
    monkeypatch.setenv("EQCHECK_CHAPTER", str(printing("build", "book/built.md")))
    assert source.find("eq-a").latex.strip() == "build"


def test_a_script_is_read_from_its_comments(printing, monkeypatch, tmp_path):
    printing("neighbour")
    script = tmp_path / "script.py"
    monkeypatch.setattr(sys.modules["__main__"], "__file__", str(script), raising=False)
    script.write_text("x = '$$ code $$ (eq-a)'\n")
    assert source.find("eq-a").file == "chapter.md"
    script.write_text("import os\n# $$\n# own\n# $$ (eq-a)\n")
    assert source.find("eq-a") == source.Printed("\nown\n", "script.py", "script.py:2")


def test_after_a_rename_the_notebook_is_known_by_its_cell(shell, printing, monkeypatch, tmp_path):
    cell = f"```{{code-cell}}\n{shell.request['code']}\n```"
    printing("a  = b", "renamed.md", after=f"$y = 3 k$\n\n{cell}")
    printing("c = d", "other.ipynb", after="$y = 2 k$")
    for name, text in {"a.ipynb": "{", "b.ipynb": "{}", "c.ipynb": "[]"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("JPY_SESSION_NAME", "gone.ipynb")
    assert source.find("eq-a").file == "renamed.md"
    with pytest.raises(source.NotPrintedError, match=r"renamed\.md"):
        source.find("$y = 2 k$")

    printing(r"a = b \tag{2.1}", "copy.md", after=f"$y = 2 k$\n\n{cell}")
    assert source.find("eq-a").file == "copy.md"
    with pytest.raises(source.NotPrintedError, match=r"renamed\.md"):
        source.find("$y = 2 k$")

    shell.request["code"] = "an_unsaved_cell()"
    with pytest.raises(source.NotPrintedError):
        source.find("$y = 2 k$")


def test_a_file_under_the_old_name_does_not_answer_for_a_renamed_one(shell, printing, monkeypatch):
    cell = f"```{{code-cell}}\n{shell.request['code']}\n```"
    printing("a = b", "old.md", after=f"$y = 2 k$\n\n{cell}")
    monkeypatch.setenv("JPY_SESSION_NAME", "old.md")
    printing("a = b", "new.md", after=f"$y = 2 k$\n\n{cell}")
    assert source.find("eq-a").latex.strip() == "a = b"

    printing("a = 7 b", "new.md", after=f"$y = 7 k$\n\n{cell}")
    for label in ("eq-a", "$y = 2 k$"):
        with pytest.raises(source.NotPrintedError, match=r"new\.md.*restart the kernel"):
            source.find(label)

    monkeypatch.setattr(kernel, "started", lambda: time.time() + 1)  # a restart
    monkeypatch.setenv("JPY_SESSION_NAME", "new.md")
    assert source.find("eq-a").latex.strip() == "a = 7 b"


def test_a_neighbour_does_not_answer_for_the_open_notebook(printing, monkeypatch, tmp_path):
    printing("a = b")
    (tmp_path / "open.md").write_text("Nothing yet.")
    monkeypatch.setenv("JPY_SESSION_NAME", "open.md")
    with pytest.raises(source.NotPrintedError, match=r"the saved file open\.md"):
        source.find("eq-a")


@pytest.mark.parametrize(
    "unprinted",
    [
        "<!--\n{}\n-->",
        "% {}",
        "`{}`",
        "``{}``",
        "```\n{}\n```",
        "~~~latex\n```\n{}\n~~~",
        "````{{code-cell}} ipython3\n```\n# {}\n````",
        "```\n```python\n{}\n```",
        "````{{note}}\n```{{code-block}}\n{}\n```\n````",
        "```{{note}}\n```\n```\n{}\n```",
    ],
)
def test_code_and_comments_are_not_read(printing, unprinted):
    after = unprinted.format("$$ 2^n $$ (eq-a) $a = b$") + "\n\n$c = d$"
    printing("3^n", after=after)
    assert source.find("eq-a").latex.strip() == "3^n"
    assert source.find("$c = d$").place == f"chapter.md:{11 + after.count(chr(10))}"
    with pytest.raises(source.NotPrintedError):
        source.find("$a = b$")


@pytest.mark.parametrize(
    "printed",
    [
        "```{note}\nSo $a =\n  b$.\n```",
        "```{dropdown} Why $a = b$\n```",
        "```{note}\nNote.\n```\n$a = b$",
        "````{note}\n```\ncode\n```\n$a = b$\n````",
        "{math}`a = b`",
        r"It costs \$3 if $a = b$.",
        "At 5% and `x`, $a = b$ and `y`.",
    ],
)
def test_prose_is_read_wherever_it_stands(printing, printed):
    printing("3^n", after=printed)
    assert source.tidy(source.find("$a = b$").latex) == "a = b"


def test_a_prompt_with_no_file_and_no_test_searches_the_folder(printing, monkeypatch):
    printing("a = b", after="So $x$.")
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)
    assert source.find("$x$").place == "chapter.md:11"


def test_blanking_keeps_every_place():
    assert source.without_maths("a $b$ c\n$$\nd\n$$ (e)\nf") == "a     c\n  \n \n      \nf"
    assert source.prose("```{note} A\nb\n```") == "{note} A\nb\n"


def test_a_displayed_equation_is_not_an_inline_one(printing):
    printing("a = b")
    with pytest.raises(source.NotPrintedError):
        source.find("$a = b$")


def test_a_students_notebook(displayed, tmp_path):
    cells = [
        {"cell_type": "code", "source": "'$c = d$'"},
        {"cell_type": "markdown", "source": '<span id="equation-eq-a"></span>\n\n$$x = 1$$'},
        {"cell_type": "code", "source": "show()", "metadata": {"prose": "So $c = d$."}},
    ]
    (tmp_path / "n.ipynb").write_text(json.dumps({"cells": cells}))
    assert source.find("eq-a") == source.Printed("x = 1", "n.ipynb", "n.ipynb, cell 2")
    assert source.find("$c = d$").place == "n.ipynb, cell 3"
