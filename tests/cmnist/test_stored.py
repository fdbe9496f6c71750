import pickle
import runpy
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from systematicity import cmnist
from systematicity.cmnist import __main__ as training
from systematicity.cmnist import store
from systematicity.cmnist.shipped import SHIPPED

LONG, WIDE = cmnist.PRESETS["long"], cmnist.PRESETS["wide"]
SCRIPT = str(Path(__file__).parents[2] / "benchmarks" / "cmnist_runs.py")
# Scores are kept to five figures, and another processor adds single precision in another order.
ROUND_OFF = 1e-4


@pytest.mark.parametrize("preset", SHIPPED)
def test_todays_code_still_gives_the_short_run_that_was_made_with_the_stored_ones(preset):
    then = cmnist.load_stored(preset=preset).replay
    now = cmnist.train(then.architecture, then.preset, seed=then.seed)
    assert now.digits_hash == then.digits_hash
    assert then.train_error[-1, 0] < 0.99  # it moves by a hundred times the tolerance
    np.testing.assert_allclose(now.train.error, then.train.error, rtol=ROUND_OFF)
    np.testing.assert_allclose(now.test.error, then.test.error, rtol=ROUND_OFF)


def test_the_stored_runs_are_of_todays_long_preset():
    stored = cmnist.load_stored()
    for run in stored.runs:
        assert replace(run.preset, label_scale=LONG.label_scale, epochs=LONG.epochs) == LONG
        assert run.test.dead_fraction.shape == (run.preset.epochs + 1, 2)
    for kind in ("dense", 10), ("split", 10), ("dense", 1):
        runs = stored.select(*kind)
        assert len({run.seed for run in runs}) == len(runs) >= 2
        assert len({run.preset for run in runs}) == 1
        assert runs[0].preset.epochs >= LONG.epochs
    sizes = {name: getattr(LONG, name) for name in ("train_triples", "test_triples", "epochs")}
    assert replace(stored.replay.preset, **sizes) == LONG


@pytest.mark.parametrize("preset", ["paper", "wide"])
def test_the_stored_runs_are_those_of_the_scripts_plan(preset):
    stored, script = cmnist.load_stored(preset=preset), runpy.run_path(SCRIPT)
    plan = script["PLANS"][preset]
    found = [(run.architecture, run.seed, run.preset) for run in stored.runs]
    if preset == "paper":  # an unfinished run's preset has fewer epochs
        found = [(name, seed, replace(own, epochs=300)) for name, seed, own in found]
        plan = [job for job in plan if job in found]
    assert found == plan != []
    assert all(len(run.train.error) == run.preset.epochs + 1 for run in stored.runs)
    assert stored.command == script["COMMAND"].format(preset)
    assert stored.replay.preset == script["replay_of"](preset)


@pytest.mark.parametrize("architecture", ["dense", "split"])
def test_two_seeds_of_each_of_the_papers_networks_have_finished(architecture):
    runs = cmnist.load_stored(preset="paper").select(architecture)
    assert len({run.seed for run in runs if run.preset == cmnist.PRESETS["paper"]}) >= 2


def test_the_step_of_the_wide_preset_keeps_the_dense_network_alive():
    runs = [run for run in cmnist.load_stored(preset="wide").select("dense") if run.preset == WIDE]
    assert len(runs) == 2
    assert all(run.train.dead_fraction.max() < 1 for run in runs)


def test_each_head_of_the_wide_preset_reads_more_features_than_there_are_names():
    assert min(readout.in_features for readout in cmnist.Network("split", WIDE).readouts) > 1000


def test_the_script_stores_an_unfinished_run_and_then_finishes_it(
    digits, keras_folder, tiny, tmp_path, monkeypatch
):
    file, small = tmp_path / "paper.json", replace(tiny, train_triples=20, epochs=2)
    monkeypatch.setitem(SHIPPED, "paper", file)
    script, out = runpy.run_path(SCRIPT), ["paper", "--out", str(tmp_path)]
    plan = script["PLANS"]["paper"] = [("dense", 0, small), ("split", 0, small)]

    def epochs_after(*arguments):
        script["main"]([*out, *arguments])
        return [run.preset.epochs for run in cmnist.load_stored(file).runs]

    path = script["checkpoint"](tmp_path / "paper", plan[0])
    cmnist.train("dense", replace(small, epochs=1), digits=digits, checkpoint=path)
    assert epochs_after() == [1]
    assert epochs_after("--mnist", str(keras_folder)) == [2, 2]
    shutil.rmtree(path.parent)
    assert epochs_after("--mnist", str(keras_folder)) == [2, 2]
    assert not path.parent.exists()  # nothing was trained again


def test_a_pickle_finds_the_class_in_its_released_module():
    assert pickle.loads(b"csystematicity.cmnist.stored\nStoredRuns\n.") is cmnist.StoredRuns


def test_what_is_not_stored_is_explained(tmp_path):
    stored = cmnist.load_stored()
    with pytest.raises(ValueError, match=r"label_scale=3: choose from .*\('split', 10"):
        stored.select("dense", label_scale=3)
    with pytest.raises(ValueError, match=r"preset='book'.*long.*wide.*paper"):
        cmnist.load_stored(preset="book")
    with pytest.raises(ValueError, match="scores only"):
        _ = stored.runs[0].network
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(ValueError, match=r"other\.json: it has no entry 'runs'"):
        cmnist.load_stored(tmp_path / "other.json")


def test_the_recorded_command_makes_the_same_file_again(
    digits, keras_folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    brief = replace(LONG, train_triples=40, test_triples=10, filters=4, epochs=2, label_scale=3)
    run = cmnist.train("split", brief, seed=4, digits=digits, checkpoint="run.npz")
    cmnist.train("dense", brief, checkpoint="short.npz")
    assert store.main(["scores.json", "run.npz", "--replay", "short.npz"]) == 0
    stored = cmnist.load_stored("scores.json")
    assert stored.runs[0].preset == brief
    np.testing.assert_allclose(stored.runs[0].test_error, run.test_error, rtol=ROUND_OFF)

    first = (tmp_path / "scores.json").rename("first.json").read_text()
    programs = {"systematicity.cmnist": training.main, "systematicity.cmnist.store": store.main}
    for line in stored.command.splitlines():
        _, _, module, *words = shlex.split(line)
        assert programs[module]([str(keras_folder) if w == "MNIST" else w for w in words]) == 0
    assert (tmp_path / "scores.json").read_text() == first


def test_a_missing_checkpoint_is_named_and_nothing_is_written(tmp_path, capsys):
    assert store.main([str(tmp_path / "scores.json"), "absent.npz", "--replay", "absent.npz"]) == 1
    assert "absent.npz" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
