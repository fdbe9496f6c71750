"""The book as one PDF file. Three pages stand for the whole, which takes minutes to print."""

import re
import shutil
import subprocess
import sys
from itertools import pairwise

from pypdf import PdfReader

from bookpress.printing import _print_page


def test_pages_are_joined_with_bookmarks_and_links(chromium, html, tmp_path):
    html = shutil.copytree(html, tmp_path / "html", ignore=shutil.ignore_patterns("_sources"))
    for name, following in pairwise(["welcome", "systematicity", "bibliography"]):
        page, link = html / "book" / f"{name}.html", r'(<link rel="next"[^>]*href=")[^"]*'
        page.write_text(re.sub(link, rf"\1{following}.html", page.read_text("utf-8")), "utf-8")
    command = [sys.executable, "-m", "bookpress.printing"]
    subprocess.run([*command, html, tmp_path / "book.pdf"], check=True)

    book = PdfReader(tmp_path / "book.pdf")
    starts = {
        mark.title: book.get_destination_page_number(mark)
        for mark in book.outline
        if not isinstance(mark, list)  # a list holds the sections of the chapter before it
    }
    assert list(starts) == ["Systematicity", "1. What is systematicity?", "Bibliography"]
    assert "Exercises" in [x.title for x in book.outline[-2] if not isinstance(x, list)]
    assert not re.search("(Check|Setup|Figure): ", "".join(x.extract_text() for x in book.pages))
    links = [link.get_object() for sheet in book.pages for link in sheet.annotations or ()]
    assert not any(link["/A"]["/URI"].startswith("file:") for link in links if "/A" in link)
    targets = {book.get_page_number(x["/Dest"][0].get_object()) for x in links if "/Dest" in x}
    assert max(targets) >= starts["Bibliography"]  # a citation leads to its entry
    assert len(targets - set(starts.values())) > 0  # and a link to a figure, to the figure's sheet


def test_a_slider_that_starts_at_zero_is_printed_part_of_the_way_along(html, page_with, browser):
    tab = browser.new_page()
    _print_page(tab, (html / page_with('value="0" aria-valuetext="0"')).as_uri())
    readings = tab.locator('.explorer input[value="0"] + output').all_text_contents()
    assert readings
    assert "0" not in readings
