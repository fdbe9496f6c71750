import runpy
from pathlib import Path

import pytest
from chapter_cells import stored_code


@pytest.fixture(scope="session")
def maker():
    """The script that makes the stored runs."""
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "language_model_runs.py"))


@pytest.fixture(scope="session")
def chapter():
    return stored_code("language-models")
