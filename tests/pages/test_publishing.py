"""A small book, built as GitHub's workflow builds the real one."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat

from bookpress import notebooks

ROOT = Path(__file__).parents[2]
CHAPTER = r"""---
kernelspec: {name: python3, display_name: Python}
jupytext: {text_representation: {format_name: myst}}
---
# Chapter

```{code-cell}
# Setup: a <b> and a "quote"
text = "it's\N{NO-BREAK SPACE}2"
print("one", end=" ", flush=True)
print("line")
```

So {eval}`text`, as [the other page](other.md) says.

## A problem for you
"""


def test_binder_button_opens_the_students_notebook(tmp_path):
    shutil.copytree(ROOT / "book" / "_static", tmp_path / "book" / "_static")
    for name in ("_config.yml", "book/references.bib"):
        shutil.copy(ROOT / name, tmp_path / name)
    files = {
        "_toc.yml": "format: jb-book\nroot: book/chapter\nchapters: [file: book/other]",
        "book/chapter.md": CHAPTER,
        "book/other.md": "# Other\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    github = {"GITHUB_SERVER_URL": "https://github.com", "GITHUB_REPOSITORY": "Owner/name"}
    build = subprocess.run(
        [Path(sys.executable).with_name("jupyter-book"), "build", "-W", "."],
        cwd=tmp_path,
        env=os.environ | github,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert build.returncode == 0, build.stdout + build.stderr
    assert "WARNING" not in build.stdout + build.stderr

    html = tmp_path / "_build" / "html"
    page = (html / "book" / "chapter.html").read_text("utf-8")
    assert "Setup: a &lt;b&gt; and a &quot;quote&quot;</p>" in page
    button, problem = re.findall(r'href="https://mybinder.org/([^"]*)"', page)
    assert button == problem == "v2/gh/Owner/name/main?urlpath=lab/tree/notebooks/chapter.ipynb"
    notebooks.export(tmp_path, tmp_path / "notebooks")  # as postBuild does
    assert (tmp_path / button.partition("lab/tree/")[2]).is_file()

    first, _, code, passage, *_ = nbformat.read(
        html / "_sources" / "book" / "chapter.ipynb", 4
    ).cells
    assert "@ git+https://github.com/Owner/name" in first.source
    assert [output.text for output in code.outputs] == ["one line\n"]
    link = "[the other page](https://owner.github.io/name/book/other.html#other)"
    assert passage.outputs[0].data["text/markdown"] == f"So it's\xa02, as {link} says."
