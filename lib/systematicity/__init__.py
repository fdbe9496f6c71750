"""The library behind *Systematicity*, an executable textbook.

Import the part that you need: ``linear`` and ``relu`` (NumPy and SciPy only), ``torchnet``,
``tensor``, ``scan`` and ``cmnist`` (torch), ``language_models`` (transformers), or ``book``
(checks and figures).
"""

import sys

from systematicity._guards import divergence as _divergence
from systematicity._guards import memory as _memory
from systematicity._guards.divergence import Diverged
from systematicity._runs.sweep import sweep

__all__ = ["Diverged", "__version__", "sweep"]
__version__ = "0.4.0"

# A failed job's result is its exception, and pickles of 0.3.0 look for ours under these names.
sys.modules.update({f"{__name__}._divergence": _divergence, f"{__name__}._memory": _memory})
