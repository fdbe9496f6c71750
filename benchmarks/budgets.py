"""A cold build of a copy of the book on two cores, against its budgets."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from eqcheck.source import CHAPTER_VARIABLE

ROOT = Path(__file__).parents[1]

# The budgets
BUILD_SECONDS = 420
PAGE_SECONDS = 15  # for `make page`, beyond the time of that chapter
CHAPTER_SECONDS = 90  # of CPU
CHAPTER_GIGABYTES = 1.5
PAGE_MEGABYTES = 3


@dataclass
class Cost:
    """What the processes that run one chapter have used."""

    seconds: dict[int, float] = field(default_factory=dict)  # of CPU, by process
    gigabytes: float = 0.0  # all together, at their peak


def watch(build: psutil.Process, costs: dict[str, Cost]) -> None:
    """Read the meters of every kernel. Its environment says which chapter it runs."""
    sizes: dict[str, float] = defaultdict(float)
    for child in build.children(recursive=True):
        with contextlib.suppress(psutil.Error):  # it may have just ended
            if chapter := Path(child.environ().get(CHAPTER_VARIABLE, "")).stem:
                costs[chapter].seconds[child.pid] = sum(child.cpu_times()[:2])
                sizes[chapter] += child.memory_info().rss / 1e9
    for chapter, size in sizes.items():
        costs[chapter].gigabytes = max(costs[chapter].gigabytes, size)


def build(folder: Path, page: str = "") -> tuple[float, dict[str, Cost], str]:
    """The seconds that a build takes, the cost of each chapter that it runs, and its log."""
    program, log = Path(sys.executable).with_name("jupyter-book"), folder / "build.log"
    costs: dict[str, Cost] = defaultdict(Cost)
    start = time.perf_counter()
    with log.open("wb") as file:
        process = psutil.Popen(
            [program, "build", "-W", "--keep-going", folder],
            stdout=file,
            stderr=subprocess.STDOUT,
            env=os.environ | {"SYSTEMATICITY_JOBS": "2", "BOOKPRESS_PAGE": page},
        )
        while process.poll() is None:
            watch(process, costs)
            time.sleep(0.25)
    seconds, text = time.perf_counter() - start, log.read_text("utf-8")
    if process.returncode:
        raise SystemExit(f"{text[-2000:]}\nthe build failed")
    return seconds, costs, text


def against(value: float, budget: float, unit: str) -> str:
    """A measurement, with its budget."""
    verdict = f" ({'OVER' if value > budget else 'of'} {budget:g})"
    return f"{value:6.3g} {unit}{verdict:11}"


def report_builds(folder: Path, edited: str = "spectrum") -> None:
    seconds, costs, _ = build(folder)
    for chapter, cost in sorted(costs.items()):
        page = folder / "_build" / "html" / "book" / f"{chapter}.html"
        print(
            f"{chapter:26}",
            against(sum(cost.seconds.values()), CHAPTER_SECONDS, "s of CPU"),
            against(cost.gigabytes, CHAPTER_GIGABYTES, "GB"),
            against(page.stat().st_size / 1e6, PAGE_MEGABYTES, "MB of page"),
        )
    print("Cold build:", against(seconds / 60, BUILD_SECONDS / 60, "minutes"), flush=True)

    with (folder / "book" / f"{edited}.md").open("a", encoding="utf-8") as chapter:
        chapter.write("\nAn edit.\n")
    seconds, _, log = build(folder, edited)
    (own,) = re.findall(rf"book/{edited}, (\d+) s", log)
    print("One page, beyond its chapter's time:", against(seconds - int(own), PAGE_SECONDS, "s"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "book", folder / "book")
        for file in ("_config.yml", "_toc.yml"):
            shutil.copy(ROOT / file, folder)
        report_builds(folder)


if __name__ == "__main__":
    main()
