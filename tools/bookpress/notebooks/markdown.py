"""MyST turned into the plain Markdown that any Jupyter can show."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from bookpress.notebooks.contents import NUMBERED, Contents, Place, slug, term_anchor

# Each expression of an eval role is left between two of these, for the exporter to split on.
COMPUTED = "\ue000"
GATE = "\ue001"  # a block of its own, before a solution and after it

_PARSER = MarkdownIt("commonmark").enable("table")
for _plugin in (colon_fence_plugin, deflist_plugin, dollarmath_plugin, myst_block_plugin):
    _PARSER.use(_plugin)
_ADMONITIONS = {"note", "tip", "hint", "important", "warning", "caution", "seealso", "admonition"}
_INLINE = re.compile(
    r"(?P<nested>^[ >]*[`:]{3,}\{[\w:-]+\})"
    r"|\$\$(?P<latex>(?:(?!\$\$).)+)\$\$(?:[ \t]*\((?P<label>[\w:.-]+)\))?"
    r"|\$[^$`]+\$"  # inline maths and code stay as they are
    r"|(?:\{(?P<role>[\w:-]+)\})?(?P<ticks>`+)(?P<content>.+?)(?P=ticks)"
    r"|\[(?P<text>[^\[\]]*)\]\((?P<address>[\w-]+\.md(?:#[^)]*)?|#[^)]*)\)",
    re.S | re.M,
)


@dataclass
class Converter:
    """Converts the text of one page, and gathers the works that it cites and the terms it uses.

    A link to another page leads to its notebook, if it has one. A download is ``alone``, so its
    links lead to the published pages, or are left as words if the site's address is unknown.
    """

    contents: Contents
    page: str
    alone: bool = False
    cited: set[str] = field(default_factory=set)
    terms: set[Place] = field(default_factory=set)

    def blocks(self, text: str) -> Iterator[str]:
        """The paragraphs, lists and other blocks of some MyST, each as Markdown."""
        lines = text.splitlines()
        for token in _PARSER.parse(text):
            if token.level == 0 and token.map:
                yield from self._block(token, "\n".join(lines[slice(*token.map)]).strip("\n"))

    def _block(self, token: Token, source: str) -> Iterator[str]:
        if directive := re.fullmatch(r"\{([\w:-]+)\}\s*(.*)", token.info.strip()):
            yield from self._directive(directive[1], directive[2], token.content)
        elif token.type in ("fence", "code_block"):
            yield source
        elif token.type == "myst_target":
            yield self.anchors(token.content)
        elif token.type == "heading_open":
            yield self._inline(source) + self.anchors(slug(source.lstrip("# ")))
        elif token.type == "dl_open":
            yield from self._definitions(re.sub(r"(?m)^: ", "  ", source))
        elif token.type != "myst_line_comment":
            yield self._inline(source)

    def _directive(self, name: str, argument: str, content: str) -> Iterator[str]:
        head = re.match(r"(?::[\w-]+:.*\n?)*", content)
        options = dict(re.findall(r":([\w-]+): *(.*)", head[0])) if head else {}
        body = content[head.end() :] if head else content
        title = self._inline(argument)
        if NUMBERED.fullmatch(name):
            if "label" not in options:
                raise ValueError(f"{self.page}.md: give its {{{name}}} {argument!r} a :label:")
            place = self.contents.places[options["label"]]
            if name.startswith("exercise"):
                yield f"### {place.text}{title and f' · {title}'}{anchor_tag(place.anchor)}"
                yield from self.blocks(body)
            else:
                title = place.text + (title and f" ({title})")
                yield self._aside(f"{anchor_tag(place.anchor)}**{title}**", body)
        elif name in ("solution", "solution-start"):
            exercise, anchor = self.contents.places.get(argument), f"solution-{argument}"
            yield f"[Go to the solution](#{self._local(anchor)})"
            yield from [GATE, f"### Solution to {self.link('', exercise)}{self.anchors(anchor)}"]
            yield from self.blocks(body)
            yield from [GATE] if name == "solution" else []
        elif name == "solution-end":
            yield GATE
        elif name == "prf:proof":
            yield self._aside("**Proof**", f"{argument}\n{body}")
        elif name in _ADMONITIONS:
            named = name == "admonition"
            heading = title if named else name.replace("seealso", "see also").capitalize()
            yield self._aside(f"**{heading}**", body if named else f"{argument}\n{body}")
        elif name == "table":
            table = self.contents.places.get(options.get("name", ""))
            yield from [anchor_tag(table.anchor)] if table else []
            yield from self.blocks(body)
            yield f"**{table.text}** {title}" if table else title
        elif name == "dropdown":
            inside = "\n\n".join(self.blocks(body))
            yield f"<details><summary><b>{_html(title)}</b></summary>\n\n{inside}\n\n</details>"
        elif name == "glossary":
            yield from self._definitions(textwrap.dedent(body))
        elif name == "bibliography":
            yield from map(self.reference, sorted(self.contents.sources))
        elif name == "literalinclude":
            yield self._excerpt(argument, options)
        elif name != "exercise-end":
            raise ValueError(f"{self.page}.md: a notebook cannot show the directive {{{name}}}")

    def reference(self, key: str) -> str:
        """An entry of the bibliography, with the anchor that its citations lead to."""
        return self.anchors(key) + self.contents.reference(key)

    def anchors(self, name: str) -> str:
        """One anchor for links from other notebooks, and one for links within this one."""
        return "".join(map(anchor_tag, dict.fromkeys([name, self._local(name)])))

    def _local(self, anchor: str) -> str:
        """JupyterLab looks for an anchor in every open notebook, so no other may have the same."""
        is_label = anchor.removeprefix("equation-") in self.contents.places
        return anchor if is_label else f"{self.page}--{anchor}"

    def _aside(self, heading: str, body: str) -> str:
        # With tags, since a ">" before each line would end up inside the maths.
        return "\n\n".join(["<blockquote>", heading, *self.blocks(body), "</blockquote>"])

    def _definitions(self, text: str) -> Iterator[str]:
        """Each entry is one or more terms, and then its indented definition."""
        for names, body in re.findall(r"((?:^\S.*\n)+)((?:^(?: .*)?(?:\n|$))+)", text, re.M):
            terms = names.splitlines()
            anchors = "".join(self.anchors(term_anchor(term)) for term in terms)
            first, *others = self.blocks(textwrap.dedent(body))
            yield f"{anchors}**{self._inline(', '.join(terms))}**<br>\n{first}"
            yield from others

    def _excerpt(self, name: str, options: dict[str, str]) -> str:
        text = (self.contents.files[self.page].parent / name).read_text("utf-8")
        if start := options.get("start-after"):
            text = text.partition(start)[2].partition("\n")[2]
        if end := options.get("end-at"):
            text = text.partition(end)[0] + end
        return f"````{options.get('language', '')}\n{text.strip()}\n````"

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._span, text)

    def _span(self, found: re.Match[str]) -> str:
        if found["nested"]:
            name = found["nested"].strip(" >`:")
            raise ValueError(f"{self.page}.md: a notebook cannot show {name} inside a list")
        if label := found["label"]:
            place = self.contents.places[label]
            tag = "" if r"\tag" in found["latex"] else rf" \tag{{{place.text.strip('()')}}}"
            return f"{anchor_tag(place.anchor)}\n$$\n{found['latex'].strip()}{tag}\n$$"
        if found["role"]:
            return self._role(found["role"], found["content"].replace("\n", " ").strip())
        if address := found["address"]:
            return self._address(self._inline(found["text"]), address)
        return found[0]

    def _role(self, name: str, content: str) -> str:
        if name == "eval":
            return COMPUTED + content + COMPUTED
        both = re.fullmatch(r"(.+?)\s*<(.+)>", content)
        text, target = both.groups() if both else ("", content)
        if name == "term":
            return self._term(text or target, self.contents.terms.get(target.lower()))
        if name.startswith("py:"):
            return f"`{text or (target.rpartition('.')[2] if target[0] == '~' else target)}`"
        if name in ("eq", "fig", "ref", "numref", "prf:ref"):
            return self.link(text, self.contents.places.get(target)) or target
        if name == "check":
            return self.link(text or target, self._checked_in(target))
        if name == "claim":  # its badge shows under the check's cell
            return ""
        raise ValueError(f"{self.page}.md: a notebook cannot show the role {{{name}}}")

    def _term(self, text: str, term: Place | None) -> str:
        """A link to this notebook's own list of terms. Its title shows the meaning on hover."""
        if term is None:
            return text
        self.terms.add(term)
        title = escape(term.meaning).replace("|", "&#124;")
        return f'[{text}](#{self._local(term.anchor)} "{title}")'

    def _checked_in(self, label: str) -> Place | None:
        """The equation with this label, or else the chapter whose code names it."""
        places = self.contents.places
        pages = (page for page, text in self.contents.texts.items() if f'"{label}"' in text)
        return places.get(label) or places.get(f"{next(pages, '')}.md")

    def _address(self, text: str, address: str) -> str:
        file, _, anchor = address.partition("#")
        if file == "bibliography.md" and anchor in self.contents.sources:
            self.cited.add(anchor)
            return f"[{text}](#{self._local(anchor)})"
        places, page = self.contents.places, file or f"{self.page}.md"
        exact = places.get(f"{page}#{anchor}") or places.get(anchor.removeprefix("equation-"))
        return self.link(text, exact or places.get(page))

    def link(self, text: str, place: Place | None) -> str:
        """A link to a missing place is left as text. The book's build reports it."""
        if place is None:
            return text
        if place.page == self.page:
            return f"[{text or place.text}](#{self._local(place.anchor)})"
        if self.alone and not self.contents.site:
            return text or place.text
        file = f"{place.page}.ipynb"
        if self.alone or place.page not in self.contents.notebooks:
            file = f"{self.contents.site or '../_build/html'}/{self.contents.address(place.page)}"
        return f"[{text or place.text}]({file}#{place.anchor})"


def anchor_tag(name: str) -> str:
    return f'<span id="{name}"></span>'


def _html(title: str) -> str:
    """Markdown is not read inside a summary, so render it. Jupyter still finds the maths."""
    pieces = re.split(rf"(\$[^$]+\$|{COMPUTED}.*?{COMPUTED})", title)
    return "".join(x if at % 2 else _PARSER.renderInline(x) for at, x in enumerate(pieces))
