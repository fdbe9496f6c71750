"""The command that writes the notebooks."""

import argparse
from pathlib import Path

from bookpress.notebooks import export
from bookpress.notebooks.contents import Contents

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m bookpress.notebooks",
        description="Write the book as Jupyter notebooks. A notebook that you have edited is kept.",
    )
    parser.add_argument("folder", nargs="?", default="notebooks", help="default: %(default)s")
    parser.add_argument("--book", default=".", help="the repository's folder; default: this one")
    arguments = parser.parse_args()
    try:
        kept = export(arguments.book, arguments.folder)
    except (OSError, ValueError) as error:
        parser.exit(1, f"No notebooks were exported. {error}\n")
    for file in kept:
        advice = "Its page has changed: rename the file to get the new one."
        print(f"Kept your edits in {file}. {advice}")
    front = next(iter(Contents(Path(arguments.book)).files))
    print(f"The notebooks are in {arguments.folder}. Start with {front}.ipynb.")
