"""The built book as one PDF file, printed by Chromium."""

import argparse
import io
import json
import re
import shutil
from html import escape
from pathlib import Path
from urllib.parse import unquote, urlparse

from playwright.sync_api import Page, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject

Places = dict[tuple[str, str], int]  # the sheet of each web page and anchor

# Each page is printed alone, and the links are joined up afterwards. So that they all keep their
# full address, none may look like a link within its page. Chromium records the place of an anchor
# only if something does link to it in that way.
_PREPARE = """async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (const link of document.querySelectorAll("article a[href]")) {
        if (link.protocol === "file:") link.search = "?pdf";
    }
    for (const { id } of document.querySelectorAll("article [id]:not(svg *)")) {
        document.body.append(Object.assign(document.createElement("a"), { href: `#${id}` }));
    }
    const headings = [...document.querySelectorAll("article section > :is(h1, h2)")];
    const part = document.querySelector(".bd-links p:has(+ ul > .current:first-child)");
    return {
        headings: headings.map(x => [x.parentElement.id, x.textContent.replace(/#$/, "")]),
        part: part?.textContent ?? "",
        next: document.querySelector("link[rel=next]")?.href,
    };
}"""
_CONTENTS = """<html lang="en"><style>{style}</style>
<header><p>{title}</p><h1>Contents</h1></header><main class="printed-contents">{entries}</main>"""


def find_chromium() -> str:
    """The path of Chromium or Chrome."""
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if program := shutil.which(name):
            return program
    raise FileNotFoundError("no Chromium on PATH: install one, as with apt-get install chromium")


def front_page(html: Path) -> Path:
    """The first page of the book that is built in the folder ``html``."""
    front = html.resolve() / "index.html"
    if not front.is_file():
        raise FileNotFoundError(f"{front} is missing: build the book first")
    onward = re.match(r'<meta http-equiv="Refresh".*url=(.+)"', front.read_text("utf-8"))
    return front.parent / onward[1] if onward else front


def print_book(html: Path, file: Path) -> None:
    """Print the pages in the folder ``html`` in reading order, with contents and bookmarks."""
    address, book, entries = front_page(html).as_uri(), PdfWriter(), ""
    places: Places = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        tab = browser.new_page(color_scheme="light")
        while address:
            tab.goto(address, timeout=300_000)
            about, path, start = tab.evaluate(_PREPARE), urlparse(address).path, len(book.pages)
            print(f"Printing {about['headings'][0][1]}", flush=True)
            sheets = _print(tab, footer=about["headings"][0][1], first=start + 1)
            book.append(sheets)  # with its outline, which Chromium makes from the headings
            places[path, ""] = start
            for name, place in sheets.named_destinations.items():
                sheet = sheets.get_destination_page_number(place) or 0
                places[path, unquote(name.lstrip("/"))] = start + sheet
            entries += f"<section><b>{escape(about['part'])}</b>"
            for anchor, words in about["headings"]:
                link = f'<a href="{address}?pdf#{escape(anchor)}">'
                entries += f"{link}{escape(words)}<i></i>{places[path, anchor] + 1}</a>"
            entries, address = entries + "</section>", about["next"]
        title = tab.title().rpartition(" — ")[2]  # the book's is last
        style = (html / "_static" / "contents.css").read_text("utf-8")
        tab.set_content(_CONTENTS.format(style=style, title=escape(title), entries=entries))
        contents = _print(tab)
    book.merge(0, contents, import_outline=False)
    before = len(contents.pages)
    _join_links(book, {place: before + sheet for place, sheet in places.items()})
    # A viewer then counts the sheets as their footers do.
    book.set_page_label(0, before - 1, style="/r")  # type: ignore[arg-type]
    book.set_page_label(before, len(book.pages) - 1, style="/D")  # type: ignore[arg-type]
    book.add_metadata({"/Title": title})
    book.page_mode = "/UseOutlines"
    book.write(file)


def _print(tab: Page, footer: str = "", first: int = 1) -> PdfReader:
    """The open page on paper. With a footer, its sheets are numbered from ``first``."""
    if footer:
        words = f"{json.dumps(footer + ' · ', ensure_ascii=False)} counter(page)"
        tab.add_style_tag(
            content=f"@page {{ @bottom-center {{ content: {words}; font: 8pt sans-serif }} }}"
            f"@page :first {{ counter-increment: page {first} }}"
        )
    sheets = tab.pdf(format="A4", outline=True, tagged=True, print_background=True)
    return PdfReader(io.BytesIO(sheets))


def _join_links(book: PdfWriter, places: Places) -> None:
    """Turn links to the book's own files into links to its sheets."""
    for sheet in book.pages:
        for link in (reference.get_object() for reference in sheet.annotations or ()):
            assert isinstance(link, DictionaryObject)
            address = urlparse(link.get("/A", {}).get("/URI", ""))
            if address.scheme == "file":
                del link["/A"]
                top = places.get((address.path, ""))
                number = places.get((address.path, unquote(address.fragment)), top)
                if number is not None:
                    target = book.pages[number].indirect_reference
                    link[NameObject("/Dest")] = ArrayObject([target, NameObject("/Fit")])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the built book to one PDF file.")
    parser.add_argument("html", type=Path, help="the folder of the built pages")
    parser.add_argument("file", type=Path, help="the PDF file to write")
    arguments = parser.parse_args()
    try:
        print_book(arguments.html, arguments.file)
    except OSError as error:
        parser.exit(1, f"{error}\n")
    print(f"Wrote {arguments.file}")
