"""``bookpress.notebooks``, with this book's settings as its defaults."""

from functools import partial

from systematicity._guards.extras import require_extra
from systematicity.book._released import DEFAULTS

require_extra("book.notebooks", "notebooks", "jupytext", "pybtex")

from bookpress import notebooks  # noqa: E402
from bookpress.notebooks.__main__ import main  # noqa: E402

__all__ = ["export"]

export = partial(notebooks.export, defaults=DEFAULTS)

if __name__ == "__main__":
    main(DEFAULTS)
