"""The chapters and their downloads under nbval, and the right answer to each problem.

The build has run every chapter once. To keep CI short, only the chapters without torch, and one
with it, run again here. ``pytest --nbval _build/html/_sources/book`` runs them all.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pytest

from bookpress.notebooks.cells import notebook as exported
from bookpress.notebooks.contents import Contents

ROOT = Path(__file__).parents[2]
HTML = Path(os.environ.get("BOOK_HTML", ROOT / "_build" / "html"))
CONTENTS = Contents(ROOT)
PAGES = {name: CONTENTS.texts[name] for name in CONTENTS.notebooks}
CHAPTERS = [name for name, text in PAGES.items() if "{code-cell}" in text]
TORCH = re.compile(CONTENTS.settings.extras["torch"], re.M)
QUICK = [name for name in CHAPTERS if not TORCH.search(PAGES[name]) or name == "tensor-products"]


def download(name):
    return nbformat.read(HTML / "_sources" / "book" / f"{name}.ipynb", 4)


def python(*arguments, folder):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def nbval(mode, folder):
    return python("-m", "pytest", mode, "--nbval-current-env", ".", folder=folder)


@pytest.mark.parametrize("name", QUICK)
def test_download_passes_strict_nbval(name, tmp_path):
    nbformat.write(download(name), tmp_path / "renamed.ipynb")
    result = nbval("--nbval", tmp_path)
    assert result.returncode == 0, result.stdout


def test_strict_nbval_compares_results_and_verdicts_but_not_round_off(tmp_path):
    notebook, spoilt = download("datasets"), {}
    changes = {
        "stream": lambda text: text + "1",
        "✓": lambda text: text.replace("✓", "✗"),
        "prose": lambda text: re.sub(r"\d", "7", text) + "7",
    }
    for number, cell in enumerate(c for c in notebook.cells if c.cell_type == "code"):
        for output in cell.outputs:
            holder, key = (output, "text") if "text" in output else (output.data, "text/plain")
            text = re.sub(r"error \S+e-1\d", "error 9.9e-15", holder.get(key, ""))
            kind = "prose" if "prose" in cell.metadata else "stream" if key == "text" else text[:1]
            if kind in changes and kind not in spoilt:
                text, spoilt[kind] = changes[kind](text), str(number)
            if text:
                holder[key] = text
    nbformat.write(notebook, tmp_path / "datasets.ipynb")
    failed = re.findall(r"FAILED \S+::Cell (\d+)", nbval("--nbval", tmp_path).stdout)
    assert spoilt.keys() == changes.keys()
    assert set(failed) == set(spoilt.values())


def test_nbval_runs_a_source_chapter_and_finds_a_misprint(tmp_path):
    # The first equation that has letters in it, so that a cell checks it
    equation = re.search(r"\$\$\n[^$=]*[A-Z][^$=]*=[^$]*\$\$ \((.*)\)", PAGES["datasets"])
    text = PAGES["datasets"].replace(equation[0], equation[0].replace("=", "= 7 +", 1))
    (tmp_path / "datasets.md").write_text(text, "utf-8")
    shutil.copy(CONTENTS.files["glossary"], tmp_path)  # no chapter, so it is not collected
    result = nbval("--nbval-lax", tmp_path)
    assert f"collected {PAGES['datasets'].count('{code-cell}')} items" in result.stdout
    assert "1 failed" in result.stdout
    assert equation[1] in result.stdout


@pytest.mark.parametrize("name", PAGES)
def test_download_is_plain_and_its_links_work(name):
    notebook = download(name)
    nbformat.validate(notebook)
    text = markdown(notebook)
    assert not re.findall(
        r"(?<![}_])\{[\w:-]+\}`|[`:]{3}\{|\]\([\w-]+\.md", re.sub(r"(?s)````.*?````", "", text)
    )
    assert ".ipynb#" not in text  # a download has no neighbours
    for anchor in re.findall(r"\]\(#([^) ]*)", text):
        assert f'id="{anchor}"' in text
    outputs = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert not any("<svg" in data.get("text/html", "") for data in outputs)
    page = (HTML / "book" / f"{name}.html").read_text("utf-8")
    pictures = sum("image/png" in data for data in outputs)
    assert pictures == len(re.findall(r'<figure [^>]*id="figure-', page))


def test_links_between_notebooks_work_and_none_within_one_can_lead_to_another():
    texts = {name: markdown(exported(CONTENTS, name)) for name in PAGES}
    anchors = {name: set(re.findall('<span id="(.*?)"', text)) for name, text in texts.items()}
    for name, text in texts.items():
        for other, anchor in re.findall(r"\]\((?:([\w-]+)\.ipynb)?#([^) ]*)", text):
            holders = [page for page in PAGES if anchor in anchors[page]]
            assert (other in holders) if other else (holders == [name]), (name, other, anchor)


def markdown(notebook):
    return "\n".join(
        cell.source if cell.cell_type == "markdown" else cell.outputs[0].data["text/markdown"]
        for cell in notebook.cells
        if cell.cell_type == "markdown" or "prose" in cell.metadata
    )


@pytest.mark.parametrize("name", PAGES)
def test_notebook_has_the_numbers_of_its_page(name):
    page, text = (HTML / "book" / f"{name}.html").read_text("utf-8"), markdown(download(name))
    assert re.findall(r"\\tag\{(.*?)\}", text) == re.findall(r'class="eqno">\((.*?)\)', page)
    printed = re.findall(r'class="caption-number">(\w+ [\d.]+)', page)
    assert re.findall(r"(?:^### |</span>\*\*)([A-Z][a-z]+ \d[\d.]*)", text, re.M) == printed


@pytest.mark.parametrize("name", CHAPTERS)
def test_saving_a_source_chapter_changes_nothing(name, tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)  # it holds Jupytext's settings
    file = Path(shutil.copy(CONTENTS.files[name], tmp_path))
    files = jupytext.TextFileContentsManager(root_dir=str(tmp_path))
    model = files.get(file.name, type="notebook")
    # What JupyterLab adds when it runs a notebook
    model["content"].metadata.kernelspec.display_name = "Python 3 (ipykernel)"
    model["content"].metadata.language_info = {"name": "python", "version": "3.99"}
    for cell in model["content"].cells:
        cell.metadata.editable = True
    files.save(model, file.name)
    assert file.read_text("utf-8") == PAGES[name], "run make format"
