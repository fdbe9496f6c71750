"""The exporter, on small books."""

from types import SimpleNamespace

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from bookpress import notebooks
from bookpress.notebooks.cells import notebook
from bookpress.notebooks.contents import Contents
from systematicity import __version__

CELL = "```{code-cell}\nx = 3\n```\n"
FIGURE = 'See.\n\n```{code-cell}\n# Figure\nbook.show(axes, label="fig-a")\n```\n\n'
TABLE = ":::{table} Sizes\n:name: fig-b\n\n| a |\n|---|\n| 1 |\n:::\n\n"


@pytest.fixture
def export(small_book, tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)

    def cells(text):
        notebooks.export(small_book(text), tmp_path / "out")
        cells = nbformat.read(tmp_path / "out" / "second.ipynb", 4).cells
        return [cell for cell in cells if not cell.source.startswith("## Next")]

    return cells


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("$$\na = b\n$$ (eq-a)", '<span id="equation-eq-a"></span>\n$$\na = b \\tag{2.1}\n$$'),
        ("See {eq}`eq-size`.", "See [(1.1)](first.ipynb#equation-eq-size)."),
        ("[a\nlink](first.md#what-its-for)", "[a\nlink](first.ipynb#what-its-for)"),
        ("{term}`these <singular\nvalue>`", '[these](#second--term-Singular-value "The strength'),
        ("{term}`singular value`", '-value"></span>**Singular value.** The strength of a mode.'),
        (f"{FIGURE}{{fig}}`fig-a`", '<span id="fig-a"></span>\n# Figure'),
        (f"{FIGURE}{{fig}}`fig-a`", "[Figure 2.1](#fig-a)"),
        (f"{TABLE}{{fig}}`fig-b`", "**Table 2.1** Sizes\n\n[Table 2.1](#fig-b)"),
        ("[Gödel](bibliography.md#gode1931)", "[Gödel](#second--gode1931)"),
        ("[x](bibliography.md#gode1931)", "Gödel (1931). On PM. <https://doi.org/10.1/x>"),
        (r"$\frac{a}{b}$, `{eq}` and $[a](b.md)$", r"$\frac{a}{b}$, `{eq}` and $[a](b.md)$"),
        ("```{note}\nSo $a +\nb$.\n```", "<blockquote>\n\n**Note**\n\nSo $a +\nb$.\n\n</block"),
        (":::{dropdown} *Why* $a_1$\nSo.\n:::", "<summary><b><em>Why</em> $a_1$</b></summary>"),
        ("```{prf:lemma} Order\n:label: x\n\nSo.\n```\n\n{prf:ref}`x`", "[Lemma 2.1](#x)"),
        ("It is so.{claim}`claim-a` Next.", "It is so. Next."),
        ("Rule\n: A shared map.", "**Rule**<br>\nA shared map."),
        ("| a |\n|---|\n| {eq}`eq-size` |", "|---|\n| [(1.1)](first.ipynb#equation-eq-size) |"),
    ],
)
def test_markup_becomes_plain_markdown(export, source, expected):
    assert expected in "\n".join(cell.source for cell in export(source))


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("```{margin}\nAside.\n```", "{margin}"),
        ("A {kbd}`key`.", "{kbd}"),
        ("- Item\n\n  ```{note}\n  Aside.\n  ```", "{note}"),
    ],
)
def test_unknown_markup_is_refused_by_name(export, source, name, tmp_path):
    with pytest.raises(ValueError, match=rf"second\.md.*{name}"):
        export(source)
    assert not (tmp_path / "out").exists()


def test_computed_numbers_appear_when_run_and_the_text_before(export):
    text = 'Of $\\{a\\}$, "it\'s" {eval}`f"{x / 4:.0%}"` or\n{eval}`x`'
    *_, cell, after = export(f"{CELL}\n{text}\n\nNext.")
    assert cell.outputs[0].data["text/markdown"] == 'Of $\\{a\\}$, "it\'s" … or\n…'
    assert cell.metadata.prose == 'Of $\\{a\\}$, "it\'s" … or\n…'
    shown = []
    exec(cell.source, {"x": 3, "book": SimpleNamespace(prose=lambda *parts: shown.extend(parts))})
    assert "".join(map(str, shown)) == 'Of $\\{a\\}$, "it\'s" 75% or\n3'
    assert after.source == "Next."


def test_solutions_go_to_the_end_and_are_linked_both_ways(export):
    exercise = "```{exercise} Easy\n:label: ex-a\n\nAsk.\n```\n\n"
    solution = f"```{{solution-start}} ex-a\n:class: dropdown\n```\n\nTell.\n\n{CELL}\n"
    *_, title, ask, after, last, solutions, heading, tell, code = export(
        f"{exercise}{solution}```{{solution-end}}\n```\n\n## After\n\n{CELL}"
    )
    assert title.source.startswith("### Exercise 2.1 · Easy")
    assert ask.source == "Ask.\n\n[Go to the solution](#second--solution-ex-a)"
    assert after.source.startswith("## After")
    assert not last.metadata
    assert (solutions.source, tell.source) == ("## Solutions", "Tell.")
    assert heading.source.startswith("### Solution to [Exercise 2.1](#ex-a)")
    assert 'id="second--solution-ex-a"' in heading.source
    assert code.metadata.jupyter.source_hidden


@pytest.mark.parametrize(
    ("line", "extras"),
    [("import numpy", "notebooks"), ("from systematicity import book, tensor", "notebooks,torch")],
)
def test_first_cell_says_what_to_install(export, line, extras):
    first = export(f"```{{code-cell}}\n{line}\n```")[0].source
    assert f'pip install ".[{extras}]"' in first
    assert f"version {__version__}" in first


def test_a_notebook_ends_with_a_link_to_the_next(small_book):
    contents = Contents(small_book("Text."))
    assert notebook(contents, "first").cells[-1].source == "## Next: [Second](second.ipynb#second)"
    assert "Next" not in notebook(contents, "glossary").cells[-1].source


def test_a_download_from_a_site_with_no_address_has_no_dead_link(small_book):
    cells = notebook(Contents(small_book("See [this](first.md).")), "second", alone=True).cells
    assert [cell.source for cell in cells[1:]] == ["See this.", "## Next: Glossary"]


def test_a_page_of_the_builds_results_has_no_notebook_and_links_lead_to_it(small_book, monkeypatch):
    root = small_book("See [this](first.md).")
    (root / "book/first.md").write_text("# First\n\nIt is {measured}`claim-a:.0%`.\n")
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.com")
    for repository, site in [("", "../_build/html"), ("me/book", "https://me.github.io/book")]:
        monkeypatch.setenv("GITHUB_REPOSITORY", repository)
        notebooks.export(root, root / "notebooks")
        assert not (root / "notebooks/first.ipynb").exists()
        cells = nbformat.read(root / "notebooks/second.ipynb", 4).cells
        assert cells[1].source == f"See [this]({site}/book/first.html#first)."
        assert "second.ipynb" in nbformat.read(root / "notebooks/welcome.ipynb", 4).cells[-1].source


def test_a_notebook_is_trusted_before_all_its_passages_have_run(export, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    export(f"{CELL}\nIt is {{eval}}`x`.")
    assert NotebookNotary().check_signature(nbformat.read(tmp_path / "out" / "second.ipynb", 4))


def test_an_untouched_notebook_follows_its_page(export):
    export("Old.")
    assert export("New.")[-1].source == "New."


@pytest.mark.parametrize(
    "edit", [lambda text: text.replace("Old.", "Mine."), lambda text: text[:50], lambda _: "{}"]
)
def test_a_students_edits_are_never_overwritten(export, small_book, tmp_path, edit):
    export("Old.")
    file = tmp_path / "out" / "second.ipynb"
    mine = edit(file.read_text("utf-8"))
    file.write_text(mine, "utf-8")
    export_again = notebooks.export(small_book("New."), file.parent)
    assert (export_again, file.read_text("utf-8")) == ([file], mine)
