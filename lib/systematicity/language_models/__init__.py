"""Pretrained language models, and the stored runs of :doc:`/book/language-models`.

Reading the stored runs needs no extra, and downloads nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from systematicity._guards.extras import require_extra
from systematicity.language_models.stored import stored_runs

if TYPE_CHECKING:
    from systematicity.language_models.pretrained import Pretrained

__all__ = ["Pretrained", "stored_runs"]


def __getattr__(name: str) -> object:
    """Import torch only when a pretrained model is first asked for."""
    if name != "Pretrained":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("language_models.Pretrained", "transformers", "torch", "transformers")
    return import_module(f"{__name__}.pretrained").Pretrained


def __dir__() -> list[str]:
    return __all__
