"""A small book, built with the real settings."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
HEADER = "---\nkernelspec: {name: python3, display_name: Python}\n"
HEADER += "jupytext: {text_representation: {format_name: myst}}\n---\n# Chapter\n\n"
CHAPTER = r"""
$$
P = 2^{n_x}
$$ (eq-size)

The answer is {eval}`f"{1 + 1}λ"`.

```{code-cell}
from systematicity import linear
from systematicity.book import check

with open("runs.txt", "a") as log:
    log.write("x")
sizes = {n: linear.CompositionalDataset(n, 1, 1, 1, 1).examples for n in (3, 5)}
points = [{"P": P, "n_x": n} for n, P in sizes.items()]
check.formula("eq-size", points, sources=["jarvis:0"])
```
"""


class Book:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "book" / "_static", folder / "book" / "_static")
        for name in ("lib", "tools"):
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        for name in ("_config.yml", "book/references.bib"):
            shutil.copy(ROOT / name, folder / name)
        self.write("_toc.yml", "format: jb-book\nroot: book/chapter\nchapters:\n")
        self.add("checks", "# Checks\n\n{check}`eq-size`\n\n```{checks}\n```\n")
        self.write("book/chapter.md", HEADER + CHAPTER)

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def has(self, name):
        return (self.folder / name).exists()

    def add(self, page, text, code=None):
        self.write("_toc.yml", self.read("_toc.yml") + f"- file: book/{page}\n")
        cell = f"\n\n```{{code-cell}}\n{code}\n```\n"
        self.write(f"book/{page}.md", HEADER + text + cell if code else text)

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def start(self, **environment):
        command = [Path(sys.executable).with_name("jupyter-book"), "build", "-W", "-n"]
        path = os.pathsep.join(str(self.folder / name) for name in ("lib", "tools"))
        own = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        # A job in the background ignores SIGINT, and its children would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(
                [*command, "--keep-going", "."],
                cwd=self.folder,
                env=os.environ | own | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        finally:
            signal.signal(signal.SIGINT, before)

    def build(self, **environment):
        process = self.start(**environment)
        output = process.communicate()[0].decode(errors="replace")
        return process.returncode, output

    def passes(self, **environment):
        status, output = self.build(**environment)
        assert status == 0, output
        return output

    def fails(self, *messages, **environment):
        status, output = self.build(**environment)
        assert status != 0
        assert not [message for message in messages if message not in output], output
        assert not self.has("_build/html/checks.json")
        return output


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path / "un modèle à part")
