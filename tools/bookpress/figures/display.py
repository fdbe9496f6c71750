"""Figures and tables as HTML that follows the page's theme and fits a phone.

Each output also has a plain text, which holds all its words and numbers. nbval compares that.
"""

import io
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

import matplotlib
from IPython.display import display
from matplotlib.figure import Figure

from bookpress.figures.files import Panels, figures_of, render
from bookpress.figures.legibility import readable
from bookpress.figures.style import INK, PAPER, STYLE

Bundle = dict[str, object]  # one output of a cell, by MIME type

#: Such as ``{"fig-modes": "Figure 3.1"}``. A notebook's setup cell fills it in.
NUMBERS: dict[str, str] = {}

PREVIEW_DPI = 110
_PIXELS_PER_INCH = 96
_BACKGROUND = "var(--pst-color-background, var(--jp-layout-color0, white))"
# Inline, because a notebook does not load the book's style sheet.
_ROW = "display:flex;flex-wrap:wrap;gap:.5rem;justify-content:center;align-items:center"
_CAPTION = "font-size:.9rem;text-align:left;margin-top:.4rem"


class _Output(Bundle):
    """Outside a notebook, ``display`` prints what it is given. Let that be the plain text."""

    def __str__(self) -> str:
        return str(self["text/plain"])


def show(*axes: Panels, caption: str, alt: str, label: str | None = None) -> None:
    """Display panels side by side. On a narrow screen they wrap.

    Parameters
    ----------
    *axes
        The panels, from :func:`panel` or :func:`canvas`. A list of them, or a Matplotlib figure,
        stands for its panels.
    caption
        The point that the figure makes, as plain text.
    alt
        What the figure looks like, for a reader who cannot see it.
    label
        A name that begins with ``fig-``. In the text, the role ``fig`` links to it by its number.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> axes = book.panel(xlabel="time")
    >>> _ = axes.plot([0, 1, 4])
    >>> book.show(axes, caption="Growth speeds up.", alt="A curve that bends upward.")
    A curve that bends upward.
    Growth speeds up.
    """
    sheets = figures_of(axes)
    html = figure(picture(sheets, alt, crop=True), caption, label)
    publish({"text/html": html, **fallback(sheets, caption, alt)})


def table(
    header: Iterable[object],
    rows: Iterable[Sequence[object]],
    *,
    caption: str,
    label: str | None = None,
) -> None:
    """Display a table.

    Parameters
    ----------
    header
        The names of the columns.
    rows
        The cells, row by row. They are shown with ``str``, so format the numbers first.
    caption
        The point that the table makes, as plain text.
    label
        As for :func:`show`.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.table(["bits", "examples"], [[3, 8], [4, 16]], caption="A bit doubles the data.")
    bits  examples
    3  8
    4  16
    A bit doubles the data.
    """
    names, *cells = ([str(cell) for cell in row] for row in (header, *rows))
    # A short cell, such as a number with its interval, stays on one line.
    unbroken = [[c.replace(" ", "\xa0") if len(c) < 20 else c for c in row] for row in cells]
    body = "".join(_row("td", row) for row in unbroken)
    html = f"<table><thead>{_row('th', names)}</thead><tbody>{body}</tbody></table>"
    scroller = f'<div class="scrolls" style="overflow-x:auto" tabindex="0">{html}</div>'
    text = "\n".join([*("  ".join(row) for row in (names, *cells)), caption])
    publish({"text/html": figure(scroller, caption, label), "text/plain": text})


def prose(*parts: object) -> None:
    """Display a passage of Markdown. A notebook uses this for text with computed numbers.

    Parameters
    ----------
    *parts
        Pieces of text and values, which are joined with nothing between them.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.prose("Three bits make ", 2**3, " examples.")
    Three bits make 8 examples.
    """
    publish(passage(parts))


def publish(bundle: Bundle) -> None:
    """Display one output."""
    display(_Output(bundle), raw=True)


def passage(parts: Iterable[object]) -> Bundle:
    """What :func:`prose` displays."""
    text = "".join(map(str, parts))
    return {"text/markdown": text, "text/plain": text}


def figure(content: str, caption: str, label: str | None) -> str:
    """HTML for some content above its caption."""
    if label is not None and not re.fullmatch(r"fig-[a-z0-9-]+", label):
        raise ValueError(f"label={label!r} must be fig- and then small letters, digits or hyphens")
    number = f"<b>{NUMBERS[label]}</b> " if label in NUMBERS else ""
    below = f'<figcaption style="{_CAPTION}">{number}{escape(caption)}</figcaption>'
    opening = f'<figure class="book-figure" data-label="{label or ""}" style="margin:0">'
    return f"{opening}{content}{below}</figure>"


def picture(axes: Panels, alt: str, *, crop: bool) -> str:
    """HTML for a row of panels. Without ``crop`` it is quicker, and its frame never moves."""
    drawings = "".join(_svg(sheet, crop) for sheet in figures_of(axes))
    return (
        f'<div class="panels" style="{_ROW}" role="img" aria-label="{escape(alt)}">{drawings}</div>'
    )


def fallback(axes: Panels, caption: str, alt: str) -> Bundle:
    """A figure for a viewer that shows neither inline SVG nor widgets."""
    image = b64encode(render(axes, "png", PREVIEW_DPI)).decode()
    return {"image/png": image, "text/plain": f"{alt}\n{caption}"}


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _svg(sheet: Figure, crop: bool) -> str:
    buffer, is_plot = io.StringIO(), sheet.axes[0].axison
    with matplotlib.rc_context(STYLE):
        sheet.savefig(buffer, format="svg", bbox_inches="tight" if crop and is_plot else None)
    text = buffer.getvalue()
    view = re.findall(r'viewBox="([^"]*)"', text)[0]
    width = float(view.split()[2]) * _PIXELS_PER_INCH / 72
    # Drop the header, whose style sheet would apply to the whole page.
    body = text[text.index("</defs>") + len("</defs>") :]
    # Only the tags are rewritten. What lies between them is the figure's own text.
    body = re.sub(r"<[^>]*>", lambda tag: _tidy(tag[0]), re.sub(r">\n\s*<", "><", body))
    style = f"width:{width:.0f}px;max-width:100%;stroke-linejoin:round;fill:currentColor"
    return f'<svg viewBox="{view}" style="{style}" aria-hidden="true">{body.strip()}'


def _tidy(tag: str) -> str:
    """Make a tag short, drop ids that would repeat, and use the page's font and colours."""
    tag = re.sub(r'(?<=<g) id="[^"]*"', "", tag)
    tag = re.sub(r'(?<= [dxy]=")[^"]*', lambda m: re.sub(r"(\.\d\d)\d+", r"\1", m[0]), tag)
    tag = re.sub(r"'DejaVu Sans'[^;\"]*", "system-ui, sans-serif", tag)
    tag = re.sub(f"{INK}|#000000", "currentColor", tag)
    tag = re.sub(r"\s+", " ", tag).replace(PAPER, _BACKGROUND)
    if tag.startswith(("<text", "<tspan")):
        tag = re.sub(r"fill: (#\w{6})", _readable_fill, re.sub(r"; [\w-]*opacity: [\d.]+", "", tag))
    return tag


def _readable_fill(found: re.Match[str]) -> str:
    """A drawing program, or an old browser, knows only the first of the two."""
    light, dark = readable(found[1])
    return f"fill: {light}; fill: light-dark({light}, {dark})"
