"""What is particular to one book: the ``bookpress`` section of its ``_config.yml``."""

from dataclasses import dataclass, field
from importlib import import_module

_SETUP = """\
import eqcheck
from bookpress import figures as book

eqcheck.allow_play()"""


@dataclass(frozen=True)
class Settings:
    """README.md says what each field means. Any may be left out."""

    package: str = "bookpress"
    extras: dict[str, str] = field(default_factory=dict)
    setup: str = _SETUP
    lab: str = "python -m bookpress.notebooks"
    problem: str = ""
    slow: list[str] = field(default_factory=list)
    papers: dict[str, str] = field(default_factory=dict)

    @property
    def version(self) -> str:
        """The package's version, if it has one."""
        return str(getattr(import_module(self.package), "__version__", ""))
