import numpy as np
import pytest

from systematicity._runs.stored import Stored, describe_hardware, read_stored, write_stored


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
