"""A rebuild runs a chapter again exactly when its results may have changed."""

import os
import signal
import time

import pytest


def test_a_chapter_runs_again_exactly_when_an_input_changes(book):
    book.write("book/numbers.txt", "1")
    book.write("book/own.py", "ONE = 1")
    book.write("book/data/first.csv", "")
    book.write("lib/package-1.dist-info/METADATA", "Name: package\nVersion: 1\n")
    reads = "import glob, own\nopen('numbers.txt').read(), glob.glob('data/*.csv')\nsizes = "
    draws = "from systematicity import book\nbook.show(book.panel(), caption='A.', alt='A.')\n"
    book.edit("book/chapter.md", "sizes = ", draws + reads)
    book.passes()
    book.write("lib/systematicity/tensor/stack.py", "")
    book.write("book/unread.txt", "")
    book.write("lib/another-1.dist-info/METADATA", "Name: another\nVersion: 1\n")
    book.passes()
    assert book.read("book/runs.txt") == "x"

    changes = {
        "book/numbers.txt": "2",
        "book/own.py": "ONE = 2",
        "book/data/second.csv": "",
        "lib/package-1.dist-info/METADATA": "Name: package\nVersion: 2\n",
    }
    for runs, (name, text) in enumerate(changes.items(), start=2):
        book.write(name, text)
        book.passes()
        assert len(book.read("book/runs.txt")) == runs, name

    file = "lib/systematicity/problem/datasets.py"
    before = (book.folder / file).stat()
    book.edit(file, "return 1 << self.n_x", "return 2 << self.n_x")
    os.utime(book.folder / file, ns=(before.st_atime_ns, before.st_mtime_ns))
    book.fails("eq-size fails")
    assert not book.has("_build/html/book/chapter.html")


def test_a_failure_keeps_the_chapters_that_were_done(book):
    book.add("later", "", "open('missing.txt').close()")
    assert book.build(SYSTEMATICITY_JOBS="1")[0] != 0
    book.write("book/missing.txt", "")
    book.passes()
    assert book.read("book/runs.txt") == "x"


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
def test_chapters_run_side_by_side(book):
    meet = "import os, time\nopen('{}', 'w').close()\n"
    meet += "assert any(os.path.exists('{}') or time.sleep(0.1) for _ in range(1200))"
    book.add("one", "", meet.format("one.txt", "two.txt"))
    book.add("two", "", meet.format("two.txt", "one.txt"))
    book.passes(SYSTEMATICITY_JOBS="2")


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_interrupted_build_is_finished_by_the_next(book, stop):
    book.write("_build/html/checks.json", "from an earlier build")
    waits = "import time\nwhile open('runs.txt').read() == 'x':\n    time.sleep(0.1)\nsizes = "
    book.edit("book/chapter.md", "sizes = ", waits)
    process = book.start()
    while not book.has("book/runs.txt") and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, getattr(signal, stop))
    process.communicate()
    assert process.returncode != 0
    assert not book.has("_build/html/checks.json")
    book.passes()
    assert book.read("book/runs.txt") == "xx"
