import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from systematicity import cmnist
from systematicity.cmnist.__main__ import main

TINY = ["--set", "train_triples=70", "test_triples=20", "filters=4", "epochs=3"]


@pytest.mark.parametrize("momentum", [0, 0.9])
@pytest.mark.parametrize("stop", [0, 2, 3])
def test_a_resumed_run_equals_an_unbroken_one(digits, tiny, tmp_path, assert_same, momentum, stop):
    preset, path = replace(tiny, momentum=momentum, filters=np.int32(4)), tmp_path / "é è" / "run"
    cmnist.train("split", replace(preset, epochs=stop), digits=digits, checkpoint=path)
    resumed = cmnist.train("split", preset, digits=digits, checkpoint=path)
    assert_same(resumed, cmnist.train("split", preset, digits=digits))
    assert_same(resumed, cmnist.load_run(path))


def test_another_run_is_neither_resumed_nor_overwritten(digits, tiny, tmp_path):
    path = tmp_path / "run.npz"
    same = {"architecture": "dense", "preset": tiny, "digits": digits, "checkpoint": path}
    cmnist.train(**same)
    before = path.read_bytes()
    for name, change in {
        "architecture": {"architecture": "split"},
        "seed": {"seed": 1},
        "label_scale": {"preset": replace(tiny, label_scale=1)},
        "epochs": {"preset": replace(tiny, epochs=2)},
        "digits_hash": {"digits": replace(digits, train_labels=digits.train_labels[::-1])},
    }.items():
        with pytest.raises(ValueError, match=rf"run\.npz holds a run with {name}="):
            cmnist.train(**same | change)
    assert path.read_bytes() == before
    path.write_bytes(before[:-1000])
    with pytest.raises(ValueError, match=r"run\.npz: it is cut short"):
        cmnist.train(**same)


def test_ctrl_c_while_saving_keeps_the_last_checkpoint(digits, tiny, tmp_path, monkeypatch):
    path = tmp_path / "run.npz"
    cmnist.train("dense", replace(tiny, epochs=1), digits=digits, checkpoint=path)

    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cmnist.train("dense", tiny, digits=digits, checkpoint=path)
    assert list(tmp_path.iterdir()) == [path]
    assert len(cmnist.load_run(path).test_error) == 2


def test_a_second_run_on_one_checkpoint_is_refused_and_harms_nothing(
    digits, tiny, tmp_path, monkeypatch, assert_same
):
    path, savez, intrusions = tmp_path / "run.npz", np.savez, []

    def intruded(file, **arrays):
        """Start a second run at the worst moment: while the first is writing."""
        with pytest.raises(ValueError, match=r"run\.npz is in use by another run"):
            cmnist.train("dense", tiny, digits=digits, checkpoint=path)
        intrusions.append(file)
        savez(file, **arrays)

    monkeypatch.setattr(np, "savez", intruded)
    run = cmnist.train("dense", tiny, digits=digits, checkpoint=path)
    assert len(intrusions) == tiny.epochs + 1
    assert_same(run, cmnist.load_run(path))
    assert list(tmp_path.iterdir()) == [path]


RELEASED = Path(__file__).with_name("released-0.1.0.npz")  # written by version 0.1.0: never remake
# Single precision, added up in another order on another processor
ROUND_OFF = {"rtol": 1e-4, "atol": 1e-6}


def test_an_archive_of_the_first_release_opens_whole():
    run = cmnist.load_run(RELEASED)
    groups = {"train": vars(run.train), "test": vars(run.test)}
    groups |= {"weights": run.weights, "velocities": run.velocities}
    opened = {f"{group}/{name}": a for group in groups for name, a in groups[group].items()}
    with np.load(RELEASED) as archive:
        entries = dict(archive)
    header = json.loads(str(entries.pop("header")))
    unrecorded = dict.fromkeys(["train/active_fraction", "test/active_fraction"], np.nan)
    np.testing.assert_equal(opened, entries | unrecorded)
    assert (run.architecture, run.seed, run.digits_hash) == ("split", 3, header["digits_hash"])
    assert json.loads(json.dumps(vars(run.preset))) == header["preset"]


def test_seeded_results_are_those_of_the_first_release(digits, tmp_path):
    released = cmnist.load_run(RELEASED)
    today = cmnist.train("split", released.preset, seed=3, digits=digits)
    for part in "weights", "velocities":
        for name, array in getattr(released, part).items():
            np.testing.assert_allclose(getattr(today, part)[name], array, **ROUND_OFF)
    np.testing.assert_allclose(today.train.error, released.train.error, **ROUND_OFF)
    np.testing.assert_allclose(today.test.error, released.test.error, **ROUND_OFF)

    longer, copy = replace(released.preset, epochs=3), shutil.copy(RELEASED, tmp_path)
    resumed = cmnist.train("split", longer, seed=3, digits=digits, checkpoint=copy)
    unbroken = cmnist.train("split", longer, seed=3, digits=digits)
    np.testing.assert_allclose(resumed.test.error, unbroken.test.error, **ROUND_OFF)


def version_1(path, **changes):
    """The first format, spelled out. Later releases must read it, so this never changes."""
    header = json.loads("""{
        "format": "systematicity.cmnist", "version": 1,
        "architecture": "systematic_only", "seed": 4, "digits_hash": "0",
        "preset": {
            "train_triples": 70, "test_triples": 20, "held_out": 0, "reuse_images": true,
            "pooling": 14, "kernels": [[2, 6]], "strides": [[1, 1]], "filters": 2, "bias": false,
            "hidden_scale": 1.0, "readout_scale": 1.0, "fan_in": true, "label_scale": 10.0,
            "learning_rate": 0.1, "momentum": 0.9, "batch_size": 8, "epochs": 1}}""")
    arrays = {"header": json.dumps(header | changes)}
    for part in "train", "test":
        for name in "error", "number_accuracy", "digit_accuracy", "dead_fraction":
            arrays[f"{part}/{name}"] = [[0.8], [0.2]]
    for part in "weights", "velocities":
        arrays[f"{part}/stacks.0.1.weight"] = np.ones((2, 1, 2, 6), np.float32)
        arrays[f"{part}/readouts.0.weight"] = np.ones((30, 2), np.float32)
    np.savez(path, **arrays)
    return path


def test_version_1_opens(tmp_path):
    run = cmnist.load_run(version_1(tmp_path / "run.npz"))
    assert (run.seed, run.test_error.tolist()) == (4, [[1], [0.25]])
    blot = cmnist.Triples(np.ones((1, 2, 6), np.float32), np.array([0]))
    assert cmnist.evaluate(run.network, blot).error == [3 * 23**2 + 27 * 24**2]


def test_a_newer_or_foreign_file_is_refused(tmp_path, keras_folder):
    with pytest.raises(ValueError, match="version 2: upgrade"):
        cmnist.load_run(version_1(tmp_path / "run.npz", version=2))
    with pytest.raises(ValueError, match=r"mnist\.npz: it has no entry 'header'"):
        cmnist.load_run(keras_folder / "mnist.npz")


def test_the_command_resumes_after_a_kill(keras_folder, digits, tiny, tmp_path, assert_same):
    out = tmp_path / "résultats finaux"
    path = out / "book-dense-0.npz"
    arguments = ["--mnist", str(keras_folder), "--out", str(out), "--networks", "dense", *TINY]
    # Torch cannot be imported from a folder with accents unless Python is in UTF-8 mode.
    utf8 = "0" if (sys.prefix + cmnist.__file__).isascii() else "1"
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": utf8, "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "systematicity.cmnist", *arguments, "epochs=100000"]
    with subprocess.Popen(command, env=os.environ | ascii_locale) as process:
        try:
            while not path.exists() or len(cmnist.load_run(path).test_error) < 3:
                assert process.poll() is None
                time.sleep(0.02)
        finally:
            process.kill()
    epochs = len(cmnist.load_run(path).test_error) + 1
    assert main([*arguments, f"epochs={epochs}"]) == 0
    unbroken = cmnist.train("dense", replace(tiny, epochs=epochs), digits=digits)
    assert_same(cmnist.load_run(path), unbroken)
    assert list(out.iterdir()) == [path]


def test_the_command_reports_each_head(keras_folder, tmp_path, capsys):
    assert main(["--mnist", str(keras_folder), "--out", str(tmp_path), "--seeds", "7", *TINY]) == 0
    lines = capsys.readouterr().out.splitlines()
    error = cmnist.load_run(tmp_path / "book-split-7.npz").test_error[-1, 1]
    assert len(lines) == 4
    assert lines[-1].startswith("book-split-7.npz, non-systematic head")
    assert f"test error {error:.3f}" in lines[-1]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--preset", "paper"], "--mnist FOLDER"),
        (["--set", "speed=3"], "--set='speed' is unknown"),
        (["--set", "epochs"], "--set epochs needs a value"),
        (["--set", "epochs=2.5"], "epochs=2.5 must be an integer"),
        (["--seeds", "-1"], "--seeds[0]=-1"),
        (["--device", "abacus"], "device='abacus'"),
    ],
)
def test_the_command_explains_a_mistake(keras_folder, tmp_path, capsys, arguments, complaint):
    assert main(["--mnist", str(keras_folder), "--out", str(tmp_path), *arguments]) == 1
    assert complaint in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_importing_without_torch_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; import systematicity.cmnist"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[torch]"' in result.stderr
