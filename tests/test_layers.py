"""Who may import whom. Imports inside functions and under ``TYPE_CHECKING`` count too."""

import ast
import graphlib
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(file.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__"): file
    for top in ("lib", "tools")
    for file in sorted((ROOT / top).rglob("*.py"))
}
PACKAGES = {name for name, file in FILES.items() if file.name == "__init__.py"}
THEORY, SIMULATION = "systematicity.linear.theory", "systematicity.linear.simulation"


def inside(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def within(names, *packages):
    return {name for name in names if inside(name, *packages)}


@cache
def imports(module):
    """The modules that one of ours names."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in names}
    return found


def reachable(package):
    """Everything that a module, or the files in a folder, import, directly or not."""
    waiting, found = list(within(FILES, package)), set()
    assert waiting, f"there is no {package}"
    while waiting:
        new = imports(waiting.pop()) - found
        found |= new
        waiting += new & FILES.keys()
    return found


def folder(module):
    return module if module in PACKAGES else module.rpartition(".")[0]


def edges():
    return [(module, other) for module in FILES for other in imports(module) & FILES.keys()]


def assert_one_way(pairs):
    sorter = graphlib.TopologicalSorter()
    for importer, imported in pairs:
        sorter.add(importer, imported)
    assert list(sorter.static_order())  # a circle raises CycleError, which lists it


def test_imports_run_one_way_between_files():
    assert_one_way(edges())


def test_imports_run_one_way_between_folders():
    # A package's __init__ gathers names from its own folders, which is no circle.
    pairs = [(a, b) for a, b in edges() if not (a in PACKAGES and inside(b, a))]
    assert_one_way((folder(a), folder(b)) for a, b in pairs if folder(a) != folder(b))


def test_a_private_module_serves_only_its_own_package():
    private = [(a, b) for a, b in edges() if "._" in b and "__" not in b]
    assert private
    assert not [(a, b) for a, b in private if not inside(a, b.rpartition("._")[0])]


def test_the_root_holds_packages_and_nothing_loose():
    assert [file.name for file in (ROOT / "lib/systematicity").glob("*.py")] == ["__init__.py"]


def test_the_shared_core_imports_only_the_private_packages():
    ours = reachable("systematicity.problem") & FILES.keys()
    parts = {folder(name).removeprefix("systematicity") for name in ours}
    assert parts == {"", ".problem", "._guards", "._runs"}


def test_theory_and_simulation_never_import_each_other():
    assert within(reachable(THEORY), THEORY)  # the search does follow imports
    assert not within(reachable(THEORY), SIMULATION)
    assert not within(reachable(SIMULATION), THEORY)


def test_relu_keeps_them_apart_too_and_borrows_nothing_from_linear():
    simulation = "systematicity.relu.simulation"
    theory = ["systematicity.relu.prediction", "systematicity.relu.kernels"]
    assert not within(reachable(simulation), *theory)
    assert not within(reachable(theory[0]) | reachable(theory[1]), simulation)
    assert not within(reachable("systematicity.relu"), "systematicity.linear")


@pytest.mark.parametrize("package", ["systematicity.linear", "systematicity.relu"])
def test_the_numpy_parts_do_not_import_torch(package):
    assert not within(reachable(package), "torch")


def test_the_science_does_not_import_the_book():
    machinery = "systematicity.book", "bookpress", "eqcheck", "matplotlib", "sphinx"
    science = within(FILES, "systematicity") - within(FILES, "systematicity.book")
    assert not [module for module in science if within(imports(module), *machinery)]


def test_the_tools_import_nothing_from_the_library_and_the_checker_stands_alone():
    assert not within(reachable("bookpress"), "systematicity")
    assert not within(reachable("eqcheck"), "systematicity", "bookpress")


def test_the_checkers_reader_needs_only_numpy_and_scipy():
    others = ["IPython", "ipykernel", "matplotlib", "sphinx", "torch", "tqdm", "yaml"]
    absent = f"import sys; sys.modules.update(dict.fromkeys({others}))"
    subprocess.run([sys.executable, "-c", f"{absent}; import eqcheck.latex"], check=True)
