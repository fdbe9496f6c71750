"""The chapters' code can be read, cell by cell, by someone who opens no fold."""

import builtins
import re
import symtable
from pathlib import Path

import jupytext
import pytest

from bookpress.notebooks.contents import FOLD

BOOK = Path(__file__).parents[2] / "book"
CHAPTERS = [file for file in sorted(BOOK.glob("*.md")) if "{code-cell}" in file.read_text("utf-8")]
each_chapter = pytest.mark.parametrize("file", CHAPTERS, ids=lambda file: file.stem)
CHECKS = r"check\.(formula|definition|refute|identity|claim)\("
FIGURES = r"book\.(show|explore|table)\("


def cells(file):
    """The source of each code cell, and whether it is folded."""
    code = (cell for cell in jupytext.read(file).cells if cell.cell_type == "code")
    return [(cell.source, bool(FOLD.match(cell.source))) for cell in code]


def global_names(source):
    """The global names that a cell binds, and those that it reads, in functions too."""
    top = symtable.symtable(source, "cell", "exec")
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    read, tables = set(), [top]
    for table in tables:
        symbols = (s for s in table.get_symbols() if table is top or s.is_global())
        read |= {s.get_name() for s in symbols if s.is_referenced()}
        tables += table.get_children()
    return bound, read


def hidden_needs(chapter):
    """The names that a visible cell reads, and that were last bound in a fold or never."""
    visible, needs = set(dir(builtins)), set()
    for source, folded in chapter:
        bound, read = global_names(source)
        if folded:
            visible -= bound
        else:
            visible |= bound
            needs |= read - visible
    return {name for name in needs if not name.startswith("judge")}  # they give answers away


def test_a_hidden_need_is_found():
    chapter = [("a = b = 1", False), ("b = c = 2", True), ("def f(x): return a + b + c + x", False)]
    assert hidden_needs(chapter) == {"b", "c"}


@each_chapter
def test_visible_cells_need_no_folded_name(file):
    assert not hidden_needs(cells(file))


@each_chapter
def test_no_fold_changes_a_global_setting(file):
    setters = r"set_default_\w+|set_printoptions|random\.seed\(|rcParams"
    assert not [source for source, folded in cells(file) if folded and re.search(setters, source)]


@each_chapter
def test_a_cell_holds_one_short_thing(file):
    for source, _ in cells(file):
        assert len(source.splitlines()) <= 45, source
        assert not (re.search(CHECKS, source) and re.search(FIGURES, source)), source
