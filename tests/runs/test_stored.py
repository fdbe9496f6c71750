import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from systematicity._runs.stored import (
    CACHE,
    Stored,
    complete,
    describe_hardware,
    read_stored,
    write_stored,
)


def test_a_stored_file_reads_back_with_rounded_read_only_scores(tmp_path):
    run = {"model": "é", "seed": np.int64(3), "error": np.array([[1 / 3, 2e-9]]), "steps": [1, 2]}
    run["right"] = np.float32(0.1)
    stored = Stored("python -m this", describe_hardware(), {"rate": 1 / 3}, [run, run])
    write_stored(tmp_path / "runs.json", stored)
    back = read_stored(tmp_path / "runs.json")
    assert (back.command, back.hardware) == (stored.command, stored.hardware)
    assert back.settings == {"rate": 1 / 3}
    expected = run | {"error": [[0.33333, 2e-9]], "right": 0.1}
    np.testing.assert_equal([dict(run) for run in back.runs], [expected] * 2)
    with pytest.raises(ValueError, match="read-only"):
        back.runs[0]["error"][0] = 0


def test_a_plan_keeps_what_is_stored_and_resumes_the_rest(tmp_path, monkeypatch):
    def score(seed):
        if seed == 3 and Path("crash").exists():
            raise KeyboardInterrupt
        with Path("log").open("a") as log:
            log.write(str(seed))
        return {"score": np.array([seed / 3])}

    def make(*seeds, settings=None):
        plan = [{"seed": seed} for seed in seeds]
        complete(Path("a.json"), score, plan, command="go", settings=settings or {"a": (1, 2)})

    monkeypatch.chdir(tmp_path)
    make(0, 1)
    shutil.rmtree(CACHE)
    Path("crash").touch()
    with pytest.raises(KeyboardInterrupt):
        make(2, 1, 3)
    Path("crash").unlink()
    make(2, 1, 3)
    stored = pickle.loads(pickle.dumps(read_stored(Path("a.json"))))
    assert [run["score"][0] for run in stored.runs] == [0.66667, 0.33333, 1]
    assert Path("log").read_text() == "0123"
    with pytest.raises(ValueError, match="other settings: delete it"):
        make(2, settings={"a": 3})
