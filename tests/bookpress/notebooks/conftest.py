import pytest

HEADER = "---\nkernelspec: {name: python3, display_name: Python}\n---\n"
TOC = """\
root: book/welcome
parts:
- {numbered: 1, chapters: [file: book/first, file: book/second]}
- chapters: [file: book/glossary]
"""
CONFIG = """\
repository: {url: ''}
bibtex_bibfiles: [sources.bib]
bookpress: {package: systematicity, extras: {notebooks: '', torch: tensor}}
"""
FIRST = "# First\n\n## What it's for\n\n$$\nP = 2^{n}\n$$ (eq-size)\n"
GLOSSARY = "# Glossary\n\n```{glossary}\nSingular value\n  The strength of a mode.\n```\n"
SOURCES = r"""@article{gode1931, author = {G{\"o}del, Kurt}, title = {On {PM}}, year = {1931},
doi = {10.1/x}}"""


@pytest.fixture
def small_book(tmp_path):
    """Writes a book whose second chapter has this text, and gives its folder."""

    def write(text):
        (tmp_path / "book").mkdir(exist_ok=True)
        files = {
            "_toc.yml": TOC,
            "_config.yml": CONFIG,
            "sources.bib": SOURCES,
            "book/welcome.md": "# Welcome\n",
            "book/first.md": FIRST,
            "book/second.md": f"{HEADER}# Second\n\n{text}\n",
            "book/glossary.md": GLOSSARY,
        }
        for name, content in files.items():
            (tmp_path / name).write_text(content, "utf-8")
        return tmp_path

    return write
