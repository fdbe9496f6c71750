"""A student changes a notebook's first cell, runs it all by hand, and meets no traceback."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from bookpress import notebooks

ROOT = Path(__file__).parents[2]
NOTICE = "You have changed the first cell"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play") / "notebooks"
    notebooks.export(ROOT, folder)
    return folder


def code_of(folder, name):
    cells = nbformat.read(folder / f"{name}.ipynb", 4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


def run_by_hand(folder, name, cells, monkeypatch):
    """The plain text of everything that the cells print or display."""
    monkeypatch.setenv("JPY_SESSION_NAME", f"{name}.ipynb")
    manager, kernel = start_new_kernel(cwd=str(folder))
    messages = []
    try:
        for cell in cells:
            reply = kernel.execute_interactive(cell, allow_stdin=True, output_hook=messages.append)
            assert reply["content"]["status"] == "ok", (reply["content"]["evalue"], cell)
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
    contents = [message["content"] for message in messages]
    texts = [x.get("data", {}).get("text/plain") or x.get("text") for x in contents]
    return "\n".join(filter(None, texts))


def changed(code, name, value):
    """The code with a setting changed, be it a keyword, a variable or one of several variables."""
    places = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.keyword) and node.arg == name:
            places.append(node.value)
        elif isinstance(node, ast.Assign):
            names, values = (getattr(x, "elts", [x]) for x in (node.targets[0], node.value))
            places += [y for x, y in zip(names, values, strict=False) if ast.unparse(x) == name]
    place = next(place for place in places if isinstance(place, ast.Constant))
    lines = code.encode().split(b"\n")
    line = lines[place.lineno - 1]
    lines[place.lineno - 1] = b"%s%d%s" % (
        line[: place.col_offset],
        value,
        line[place.end_col_offset :],
    )
    return b"\n".join(lines).decode()


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("datasets", "k_x", 0),
        ("datasets", "n_x", 4),
        ("spectrum", "r", 4),
        ("dynamics", "r", 3),
        ("learned-map", "n_y", 3),
        ("modularity", "k_y", 0),
        ("iterated-learning", "r", 3),
    ],
)
def test_a_changed_chapter_says_so_once_and_runs_to_its_end(
    folder, monkeypatch, name, setting, value
):
    cells = code_of(folder, name)
    first, cells[1] = cells[1], changed(cells[1], setting, value)
    assert cells[1] != first
    shown = run_by_hand(folder, name, cells, monkeypatch)
    assert shown.count(NOTICE) == 1
    assert "Formula checked" in shown
    assert all("“" in line for line in shown.splitlines() if "Claim no longer holds" in line)


@pytest.mark.parametrize("name", ["systematicity", "tensor-products"])
def test_john_can_be_replaced(folder, monkeypatch, name):
    cells = code_of(folder, name)
    first, cells[1] = cells[1], cells[1].replace('"John"', '"Ada"')
    assert cells[1] != first
    assert "Ada" in run_by_hand(folder, name, cells, monkeypatch)


def test_any_cell_can_be_run_again(folder, monkeypatch):
    cells = code_of(folder, "own-data")
    shown = run_by_hand(folder, "own-data", cells + cells[::-1], monkeypatch)
    assert "checked" in shown
    assert "no longer holds" not in shown
    assert NOTICE not in shown


@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [("datasets", "0.2.0", "Correct"), ("tour", "0.3.0", NOTICE)],
)
def test_an_edited_notebook_of_an_earlier_release_is_kept_and_still_runs(
    tmp_path, monkeypatch, name, version, expected
):
    file = Path(shutil.copy(Path(__file__).with_name("released") / f"{name}.ipynb", tmp_path))
    before = file.read_bytes()
    assert nbformat.read(file, 4).metadata.systematicity.version == version
    command = [sys.executable, "-m", "bookpress.notebooks", tmp_path, "--book", ROOT]  # make lab's
    assert f"Kept your edits in {file}" in subprocess.check_output(command, text=True)
    assert file.read_bytes() == before
    shown = run_by_hand(tmp_path, name, code_of(tmp_path, name), monkeypatch)
    assert "Formula checked" in shown
    assert "⚠" not in shown
    assert expected in shown
    assert shown.endswith("My own figure.")
