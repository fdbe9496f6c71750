"""Pretrained language models, and the stored runs of :doc:`/book/language-models`.

Reading the stored runs needs no extra, and downloads nothing.
"""

from systematicity.language_models.pretrained import Pretrained
from systematicity.language_models.stored import stored_runs

__all__ = ["Pretrained", "stored_runs"]
