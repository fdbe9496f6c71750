"""The scores of the runs that are too many for the book's build."""

from pathlib import Path

from systematicity._guards.arguments import choice
from systematicity._runs.stored import Stored, read_stored

HERE = Path(__file__).parent
FILES = {"splits": HERE / "stored.json", "ablations": HERE / "ablations.json"}


def stored_runs(study: str = "splits") -> Stored:
    """The stored runs of the models in :doc:`/book/scan`.

    Parameters
    ----------
    study
        ``"splits"`` has four models on add-jump, and two of them on the other standard splits.
        ``"ablations"`` has other seeds: the full model, that model without its cost, its noise or
        its deaf decoder, and the chapter's add-left split.

    Returns
    -------
    Stored
        ``.runs`` has a mapping for each run, with its ``"model"``, ``"split"`` and ``"seed"``, and
        the fractions of ``"train"`` and ``"test"`` commands that it got right. Where a model has
        where vectors, ``"from_jump"`` holds their distances from *jump*'s, in the order of
        :data:`TOKENS`. The ablations add their lengths, ``"from_origin"``, and the test scores
        after each of the chapter's transplants. ``.command``, ``.settings`` and ``.hardware`` say
        how they were made.

    Examples
    --------
    >>> from systematicity import scan
    >>> sorted({run["model"] for run in scan.stored_runs().runs})
    ['no bottleneck', 'not kept apart', 'ordinary', 'what and where']
    >>> sorted({run["split"] for run in scan.stored_runs("ablations").runs})
    ['add_jump', 'add_left']
    """
    return read_stored(FILES[choice("study", study, tuple(FILES))])
