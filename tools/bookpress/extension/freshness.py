"""Deciding which pages must be read again, so that no stale result or old warning is hidden.

A page is fresh while its text, every file that its kernel read, this extension and the version of
each package are what they were when it was last read without a warning. Installing one more
package, as the tests do, changes none of that.
"""

import ast
import hashlib
import os
import sys
import sysconfig
import time
from functools import cache
from importlib.metadata import distributions
from importlib.util import source_from_cache
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from bookpress.extension.one_page import is_left_out

_EXTENSION = Path(__file__).parent
_LIBRARY = _EXTENSION.parent
_INSTALLED = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
_NOT_FILES = ["/dev", "/proc", "/sys"]

Vouchers = dict[str, tuple[list[Path], str, set[str]]]  # a page's inputs, their hash, the versions


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.connect("env-get-outdated", _outdated)
    app.connect("env-purge-doc", _withdraw)
    # Broken references show only when a page is written, so write them all every time.
    app.connect("env-updated", lambda app, env: sorted(env.found_docs))


def watch(env: BuildEnvironment, name: str) -> None:
    """Have the next kernel list the files that it reads, as the inputs of this page."""
    log = _log(env, name)
    log.parent.mkdir(parents=True, exist_ok=True)
    # The time also makes the log unlike the one that an earlier build vouched for.
    log.write_text(f"{time.time_ns()}\n", encoding="utf-8")
    os.environ.update(PYTHONSTARTUP=str(_EXTENSION / "watcher.py"), BOOKPRESS_INPUTS=str(log))


def vouch(env: BuildEnvironment, name: str) -> None:
    """Record that a page was read cleanly, unless one of its inputs changed on the way."""
    started, *_ = _log(env, name).read_text(encoding="utf-8").split("\n")
    inputs = _inputs(env, name)
    if all(file.stat().st_mtime_ns < int(started) for file in inputs if file.is_file()):
        _vouched(env)[name] = inputs, _fingerprint([_log(env, name), *inputs]), _versions()


def _vouched(env: BuildEnvironment) -> Vouchers:
    pages: Vouchers = vars(env).setdefault("bookpress_vouchers", {})
    return pages


def _log(env: BuildEnvironment, name: str) -> Path:
    return Path(env.doctreedir, f"{name}.inputs")


def _inputs(env: BuildEnvironment, name: str) -> list[Path]:
    _, *lines = _log(env, name).read_text(encoding="utf-8").splitlines()
    page = Path(env.doc2path(name))
    read = {_source_of(Path(ast.literal_eval(line))) for line in set(lines)}
    included = {Path(env.srcdir, file) for file in env.dependencies.get(name, ())}
    # Python lists the folders that it imports from, so any new file there would be a change.
    searched = {page.parent, *map(Path, sys.path)}
    # Sphinx counts the page's own pictures among what it depends on.
    drawn = Path(vars(env)["mystnb_config"].output_folder).resolve()
    included = {file for file in included if not file.resolve().is_relative_to(drawn)}
    files = (read | included) - searched - {_log(env, name)}
    return sorted({page, *_EXTENSION.glob("*.py"), *filter(_can_change_alone, files)})


def _source_of(file: Path) -> Path:
    is_compiled = file.suffix == ".pyc" and file.parent.name == "__pycache__"
    return Path(source_from_cache(str(file))) if is_compiled else file


def _can_change_alone(file: Path) -> bool:
    """Installed packages are known by their versions, apart from our own."""
    if file.is_relative_to(_LIBRARY):
        return "__pycache__" not in file.parts
    return not any(file.is_relative_to(folder) for folder in (*_INSTALLED, *_NOT_FILES))


def _fingerprint(paths: list[Path]) -> str:
    """By content, since a file restored from a copy can keep an old date."""
    digest = hashlib.sha256()
    for path in paths:
        if path.is_dir():
            names = sorted(set(os.listdir(path)) - {"__pycache__"})
            digest.update(ascii(names).encode())
        elif path.is_file():
            digest.update(path.read_bytes())
        digest.update(b"\0")
    return digest.hexdigest()


@cache
def _versions() -> set[str]:
    return {sys.version, *(f"{d.name} {d.version}" for d in distributions())}


def _outdated(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    return env.found_docs - {
        name
        for name, (inputs, fingerprint, versions) in _vouched(env).items()
        if versions <= _versions() and _fingerprint([_log(env, name), *inputs]) == fingerprint
    }


def _withdraw(app: Sphinx, env: BuildEnvironment, name: str) -> None:
    """If the build now fails, the old page must not go on showing its marks."""
    _vouched(env).pop(name, None)
    if not is_left_out(name):
        Path(app.outdir, f"{name}.html").unlink(missing_ok=True)
