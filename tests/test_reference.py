"""The library reference lists every public name, and every public function explains itself."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

import systematicity

ROOT = Path(__file__).parents[1]
FOLDERS = {file.parent.name for file in ROOT.glob("lib/systematicity/[a-z]*/__init__.py")}
SCIENCE = ["", *(f".{name}" for name in sorted(FOLDERS - {"book", "problem"}))]
PARTS = [*SCIENCE, ".book", ".book.check", ".book.pictures"]


def public(part):
    module = importlib.import_module(f"systematicity{part}")
    members = {name: getattr(module, name) for name in module.__all__}
    return {name: value for name, value in members.items() if not inspect.ismodule(value)}


@pytest.mark.parametrize("part", PARTS)
def test_the_reference_lists_exactly_the_public_names(part):
    page = (ROOT / "book" / "reference.md").read_text("utf-8")
    listed, current = [], None
    for directive, name in re.findall(r"^\.\. ([\w:]+):: ([\w.]+)$", page, re.MULTILINE):
        if directive.endswith("module"):
            current = name
        elif current == f"systematicity{part}":
            listed.append(name)
    assert sorted(listed) == sorted(public(part))


@pytest.mark.parametrize("part", SCIENCE)
def test_every_function_names_its_arguments_and_has_an_example(part):
    faults = []
    for name, function in public(part).items():
        if inspect.isfunction(function):
            text = inspect.getdoc(function) or ""
            needed = [*inspect.signature(function).parameters, ">>>"]
            faults += [f"{name} lacks {word}" for word in needed if word not in text]
    assert not faults


def test_the_example_saves_and_loads(tmp_path, monkeypatch):
    page = (ROOT / "book" / "reference.md").read_text("utf-8")
    section = page.split("### Save and load a result")[1].split("\n## ")[0]
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names)
    run = names["runs"][1]
    assert (names["loaded"].loss.sel(learning_rate=0.1) == run.loss).all()
    assert names["more"].loss[:, 0] == pytest.approx(run.loss[:, -1])


def test_the_citation_is_of_this_version():
    citation = (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\nversion: {systematicity.__version__}\n" in citation
