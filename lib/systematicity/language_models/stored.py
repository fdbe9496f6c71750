"""The scores of the runs that are too long for the book's build, or need a download."""

from pathlib import Path

from systematicity._guards.arguments import choice
from systematicity._runs.stored import Stored, read_stored

FILES = {kind: Path(__file__).with_name(f"{kind}.json") for kind in ("trained", "pretrained")}


def stored_runs(kind: str) -> Stored:
    """The stored runs of :doc:`/book/language-models`. Reading them downloads nothing.

    Parameters
    ----------
    kind
        ``"trained"`` for the small networks that the chapter trains, or ``"pretrained"``.

    Returns
    -------
    Stored
        ``.runs`` has a mapping for each run. A trained run has the ``"function"`` of the chapter
        that made it, its arguments, and each trial's ``"unseen"``, ``"seen"`` and ``"converged"``.
        A pretrained run has a ``"model"``, a ``"case"``, the prompt's ``"seed"`` and the
        ``"leads"`` that ``give_test`` returned, and ``.settings`` has each model's revision.

    Examples
    --------
    >>> from systematicity import language_models
    >>> language_models.stored_runs("pretrained").runs[0]["leads"].shape
    (3, 2, 2)
    """
    return read_stored(FILES[choice("kind", kind, FILES)])
