"""Small books, which must build when they are right and fail when they are not."""

import json
import re
from pathlib import Path

import pytest

BOOK = Path(__file__).parents[3] / "book"
MARKED = r"""It's **large**, as
we say. Then $q = 3 p$ and $r = 2$. It ends.

It is small.{claim}`little` So $8 + 4 = 12$, and

$$
2/3 \approx 0.67.
$$ (eq-rounded)
"""
MARKS = """
from systematicity.book import check

check.definition("$q = 3 p$", [{"q": 3 * p, "p": p} for p in (2, 5)])
check.claim("big", "It is.", 0.9, above=0.5, control=("x", 0.1), at="It's large, as we")
check.claim("little", "It is.", 0.1, below=0.5, control=("x", 0.9))
check.identity('<img src="x">', 1, 1, statement="<i>two</i>", sources=["phillips:table-1"])
"""
CLAIM = 'check.claim("big", "It is.", 0.9, above=0.5, control=("x", 0.1))'


def test_good_book_builds_under_a_non_utf8_locale(book):
    book.add("marked", MARKED, MARKS)
    book.add("appendix", "# A\n\n$q = 3 p$, {measured}`big:.0%` and {measured}`big.control`.")
    log = book.passes(LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="1")
    assert "[4/4] book/" in log
    assert not re.search("WARNING|Warning|ParserConfig", log)
    record = json.loads(book.read("_build/html/checks.json"))["checks"][0]
    expected = {"label": "eq-size", "page": "book/chapter", "kind": "formula"}
    expected |= {"sources": ["jarvis:0"], "error": 0, "tolerance": 1e-10, "passed": True}
    assert expected.items() <= record.items()

    page = book.read("_build/html/book/chapter.html")
    assert ">2λ<" in page
    assert re.search(r'class="checked">.*id="equation-eq-size".*id="check-eq-size"', page, re.S)
    assert "This agrees with Jarvis et al.: Equation 0." in page
    assert "data-check" not in page
    marked = book.read("_build/html/book/marked.html")
    assert re.search(r'we say\.<span class="check-mark kind-claim[^>]*id="check-big"', marked)
    assert re.search(r'is small\.<span class="check-mark kind-claim[^>]*id="check-little"', marked)
    assert '3 p\\)</span><span class="check-mark kind-definition' in marked
    assert re.search(r'kind-arithmetic[^>]*id="check-eq-rounded"', marked)
    assert "This agrees with Phillips: Table 1." in marked
    appendix = book.read("_build/html/book/appendix.html")
    assert re.search(r"kind-definition.*>90%<.*>0\.1<", appendix, re.S)
    checks = book.read("_build/html/book/checks.html")
    assert "chapter.html#check-eq-size" in checks
    assert "&lt;img src=" in checks
    assert not re.search('<img src="x">|<i>two', checks + marked)


# What a page prints, and what the build must say of it
FAULTS = {
    "$$\na = b\n$$ (eq-bare)": "equation eq-bare has no check",
    "```{note}\n$$a = b$$\n```": "an equation has no label: a = b",
    "$$\nc = d\n$$ (eq-claimed)": "equation eq-claimed has no check that reads",
    "$$\ne = f\n$$ (eq-identical)": "equation eq-identical has no check that reads",
    "```{math}\n:label: eq-swap\nq = 4 p\n```": "prints q = 4 p, but its check read q = 3 p",
    "<div>\n$$ q = 3 p $$ (eq-swap)\n$$ q = 3 p $$ (eq-lost)\n</div>": "eq-lost finds no such",
    "<div>\n$q = 3 p$\n</div>": "$q = 3 p$ finds no such formula",
    r"\[ a = b \]": r"display \[ as",
    r"So \( a = b \).": r"display \( as",
    r"\begin{align} a = b \end{align}": r"display \begin{align} as",
    r"\begin{equation} a = b \end{equation}": r"display \begin{equation} as",
    r"So $\displaystyle a + b$.": r"display \displaystyle a + b as",
    "| x |\n|---|\n| $$a + c$$ |": "a + c as $$",
    r"So $\tau = 1/\varepsilon$.": r"the inline equality $\tau = 1/\varepsilon$ has no check",
    r"So $\left( a = 2$.": r"$\left( a = 2$ cannot be read",
    "| x |\n|---|\n| $2^{10} = 1000$ |": "$2^{10} = 1000$ is wrong: its sides are 1024 and 1000",
    "$$\n8 + 4 = 13\n$$ (eq-sum)": "eq-sum does not pass: the arithmetic is wrong",
    "So $A$ = $3^n$.": "put the sign beside $3^n$ inside",
    "So $2^4$ $= 9$.": "put the sign beside $= 9$ inside",
    "So $2^3$ ≈ 9.": "put the sign beside $2^3$ inside",
    "```{code-cell}\n:tags: [skip-execution]\n1 / 0\n```": "skip-execution lets a failed check",
    "```{code-cell}\n:tags: [raises-exception]\n1 / 0\n```": "raises-exception lets a failed check",
    "It has {measured}`twice`.": "2 checks have the label twice",
    "Twice said.\n\nTwice said.": "at='Twice said' must be in exactly one paragraph",
    "It is so.{claim}`claim-deleted`": "a sentence is marked claim-deleted, but this page has no",
    "[Phillips (1995)](bibliography.md#phillips1994)": "Phillips (1995) cites a work of 1994",
    "See {eq}`eq-nowhere`.": "eq-nowhere",
    "See {measured}`claim-nowhere`.": "claim-nowhere",
    "[X (1999)](bibliography.md#x1999)": "x1999",
    "```{code-cell}\nfrom IPython.display import Markdown\n```\n\nIt is {eval}`Markdown('so')`.": (
        "Markdown('so') must give a number or a string"
    ),
    "It is {eval}`unknown`.": "unknown must give a number or a string",
    "See {fig}`fig-nowhere`.": "fig-nowhere",
    "{nonsense}`role`": "nonsense",
}
FAULTY_CHECKS = """
import warnings

from systematicity.book import check

warnings.warn("careful")
check.formula(["eq-swap", "eq-lost", "$q = 3 p$"], [{"q": 3 * p, "p": p} for p in (2, 5)])
check.claim("eq-claimed", "It is.", 1, above=0, control=("x", 0), at="Twice said")
check.identity("eq-identical", 1, 1, statement="one")
for value in (1, 2):
    check.claim("twice", "It is.", value, above=0, control=("x", 0))
"""


def test_each_fault_of_a_page_is_named_and_goes_on_failing(book):
    book.add("bibliography", (BOOK / "bibliography.md").read_text("utf-8"))
    book.add("faulty", "\n\n".join(FAULTS), FAULTY_CHECKS)
    book.add("appendix", "# A\n\n$P = 3^n$")
    log = book.fails(*FAULTS.values(), "stderr", BOOKPRESS_PAGE="faulty")
    assert "appendix.md" not in log
    for _ in range(2):
        log = book.fails(*FAULTS.values(), "stderr", "faulty.md:", "appendix.md:3", "3^n$ has no")
        assert "Extension error" not in log
    assert book.read("book/runs.txt") == "x"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "$$\nP = 2^{n_x}",
            "<!-- $$P = 2^{n_x}$$ (eq-size) -->\n\n$$\nP = 3^{n_x}",
            "chapter.md:10",
        ),
        ('formula("eq-size"', 'formula("eq-lost"', "eq-lost is not printed in"),
        ("sizes = ", "1 / 0\nsizes = ", "ZeroDivisionError"),
    ],
)
def test_a_failed_cell_fails_the_build_and_the_next(book, old, new, message):
    book.write("book/copy.md", "$$P = 2^{n_x}$$ (eq-size) $$P = 2^{n_x}$$ (eq-lost)")
    book.edit("book/chapter.md", old, new)
    for _ in range(2):
        book.fails(message)


def test_typo_in_a_real_chapter_is_named(book):
    book.write("book/chapter.md", (BOOK / "spectrum.md").read_text(encoding="utf-8"))
    book.edit("book/chapter.md", r"\sqrt{k_x k_y} \, r^2", r"\sqrt{k_x k_y} \, r^3")
    book.fails("eq-singular-values fails")


def test_one_page_is_built_with_its_links_and_no_other_chapter_runs(book):
    for name in ("glossary", "bibliography"):
        book.add(name, (BOOK / f"{name}.md").read_text("utf-8"))
    links = "\nSee {eq}`eq-size`, and [the chapter](chapter.md#chapter).\n"
    book.add("new", (BOOK / "_template.md").read_text("utf-8") + links)
    book.passes(BOOKPRESS_PAGE="new")
    page = book.read("_build/html/book/new.html")
    assert 'href="chapter.html#equation-eq-size"' in page
    assert 'id="check-claim-template-half"' in page
    assert not book.has("book/runs.txt")
    assert not book.has("_build/html/book/chapter.html")
    assert not book.has("_build/html/checks.json")
    book.fails("_toc.yml lists no page nwe", BOOKPRESS_PAGE="nwe")


def test_a_build_of_one_page_leaves_the_others_for_the_next_whole_build(book):
    book.add("other", "So.{claim}`big`", MARKS.partition("check.def")[0] + CLAIM)
    book.passes()
    shared = ["book/chapter.html", "searchindex.js", "_static/language_data.js"]
    before = [book.read(f"_build/html/{file}") for file in shared]
    book.edit("book/chapter.md", "The answer", "A new answer")
    book.passes(BOOKPRESS_PAGE="book/other.md")
    assert [book.read(f"_build/html/{file}") for file in shared] == before
    book.passes()
    assert "A new answer" in book.read("_build/html/book/chapter.html")
    assert book.read("book/runs.txt") == "xx"

    book.edit("book/chapter.md", "sizes = ", f"{CLAIM}\nsizes = ")
    book.fails("2 checks have the label big", BOOKPRESS_PAGE="other")
