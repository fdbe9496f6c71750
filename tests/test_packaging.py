"""The library, installed into a new environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distributions, entry_points
from pathlib import Path

import nbformat
import pytest
import yaml
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
EXAMPLE = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the working copy of the package."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("lib", "tools"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / ("Scripts" if os.name == "nt" else "bin") / "python"


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_readme_example_runs_from_a_base_install(route, source, python, tmp_path):
    requirement = f"git+{source.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        (requirement,) = tmp_path.glob("*.whl")
    run(python, "-m", "pip", "uninstall", "--yes", "systematicity", "matplotlib")
    run(python, "-m", "pip", "install", requirement)
    probe = """
import importlib, importlib.resources, importlib.util, systematicity.linear
assert (importlib.resources.files("systematicity") / "py.typed").is_file()
assert not any(map(importlib.util.find_spec, ["torch", "sphinx", "matplotlib"]))
for part in ("tensor", "cmnist", "book"):
    try:
        importlib.import_module("systematicity." + part)
    except ImportError as error:
        print(error)
"""
    advice = re.findall(r"systematicity\[(\w+)\]", run(python, "-c", probe, cwd=tmp_path))
    assert advice == ["torch", "torch", "notebooks"]
    run(python, "-m", "pip", "install", "matplotlib")
    verdict = "assert abs(run.mode_strengths[0] - law.mode_strengths[0]).max() < 1e-2"
    run(python, "-c", EXAMPLE + verdict, cwd=tmp_path, env=os.environ | {"MPLBACKEND": "agg"})
    assert (tmp_path / "modes.png").stat().st_size > 5000


def test_light_extra_runs_a_chapter_without_torch_or_sphinx(source, tmp_path):
    venv.create(tmp_path / "light", with_pip=True)
    python = tmp_path / "light" / ("Scripts" if os.name == "nt" else "bin") / "python"
    install = ["install", "--no-compile", "--constraint", ROOT / "constraints.txt"]
    run(python, "-m", "pip", *install, f"{source}[notebooks]")
    assert not re.findall(r"(?im)^(?:torch|sphinx)\b", run(python, "-m", "pip", "freeze"))
    run(python, "-m", "bookpress.notebooks", "--book", ROOT, cwd=tmp_path)
    cells = nbformat.read(tmp_path / "notebooks" / "spectrum.ipynb", 4).cells
    script = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    (tmp_path / "chapter.py").write_text(script, "utf-8")
    chapter = {"EQCHECK_CHAPTER": str(tmp_path / "notebooks" / "spectrum.ipynb")}
    run(python, "chapter.py", cwd=tmp_path, env=os.environ | chapter | {"PYTHONUTF8": "1"})


def test_constraints_pin_plain_versions():
    _, *pins = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+", pin)] == []
    assert any(pin.startswith("pydata-sphinx-theme==") for pin in pins)


def test_the_pins_allow_every_patch_release_of_python():
    """Debian 12 has 3.11.2, and a package may rule out a single release."""
    pins = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pinned = [d for d in distributions() if f"{d.name}=={d.version}" in pins]
    assert len(pinned) > 100
    pythons = [f"3.{minor}.{patch}" for minor in range(11, 15) for patch in range(15)]
    for package in pinned:
        allowed = SpecifierSet(package.metadata.get("Requires-Python", ""))
        assert [python for python in pythons if python not in allowed] == [], package.name


def test_an_editable_install_leaves_other_projects_tests_alone(tmp_path):
    (tmp_path / "test_other.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n", "utf-8")
    # Only our plugin: what other packages' plugins warn about is not ours to mend.
    others = [f"-pno:{e.name}" for e in entry_points(group="pytest11") if "bookpress" not in e.name]
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-W", "error", *others, cwd=tmp_path)


def test_readme_example_has_ten_lines():
    assert len([line for line in EXAMPLE.splitlines() if line]) <= 10


def test_conda_takes_its_dependencies_from_the_one_list():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
        "optional-dependencies"
    ]
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))["dependencies"]
    assert pip == {"pip": ["--editable .[lab,transformers]", "notebook"]}
    assert extras["torch"][0].replace("torch", "pytorch-cpu") in conda
