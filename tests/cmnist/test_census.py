"""The stored census of features, and the script that makes it."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from cmnist_runs import STAGES

from systematicity import cmnist
from systematicity.cmnist import shipped

SCRIPT = str(Path(__file__).parents[2] / "benchmarks" / "cmnist_census.py")
# Scores are kept to five figures, and another processor adds single precision in another order.
ROUND_OFF = 1e-4


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(SCRIPT)


def test_todays_code_still_gives_the_short_census(script):
    then, now = cmnist.stored_census().runs[0], script["replay"]()
    assert then["epoch"] == 0
    assert now["one_number"] == pytest.approx(then["one_number"], rel=10 * ROUND_OFF)
    assert now["spelled"] == pytest.approx(then["spelled"], rel=10 * ROUND_OFF)
    # Round-off may turn a feature on for one image more or less, which can change its bin.
    assert np.abs(now["histogram"] - then["histogram"]).sum() <= then["histogram"].sum() / 1000


def test_the_features_are_those_that_torch_finds(script):
    few = replace(cmnist.PRESETS["paper"], train_triples=35, test_triples=1, filters=4)
    network, triples = cmnist.Network("split", few), cmnist.compose(few).train
    expected = network.stacks[0](torch.tensor(triples.images)).detach().numpy()
    found = script["features_of"](network, triples)
    np.testing.assert_allclose(found, expected, atol=ROUND_OFF * expected.max())


def test_the_census_finds_a_planted_table_and_a_planted_rule(script):
    numbers = np.arange(2000) % 1000
    data = cmnist.Triples(np.zeros((2000, 1, 1), np.float32), numbers)
    digits, table = data.targets(1)[:, :30], np.eye(1000)[numbers]
    census = script["CODE"]["census"]
    counts, _, spells_it = census(digits, np.eye(30), data)
    assert (set(counts), spells_it.any()) == ({200}, False)
    counts, favourites, spells_it = census(table, digits[:1000], data)
    assert (set(counts), list(favourites), spells_it.all()) == ({2}, list(range(1000)), True)
    one_digit_off = digits[(np.arange(1000) + 100) % 1000]
    assert not census(table, one_digit_off, data)[2].any()


def test_every_stage_of_every_finished_run_has_its_census():
    stages = {(x["architecture"], x["seed"], x["epoch"]) for x in cmnist.stored_census().runs[1:]}
    assert stages == {
        (run.architecture, run.seed, epoch)
        for run in cmnist.load_stored(preset="paper").runs
        for epoch in STAGES
        if run.preset == cmnist.PRESETS["paper"]
    }


def test_the_script_adds_a_stage_and_keeps_those_whose_weights_are_gone(
    script, digits, keras_folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shipped, "CENSUS", tmp_path / "census.json")
    few = replace(cmnist.PRESETS["paper"], train_triples=16, test_triples=4, filters=2)
    unfinished = Path("cmnist-runs", "paper", "other-epoch1.npz")
    cmnist.train("dense", replace(few, epochs=1), seed=99, digits=digits, checkpoint=unfinished)
    for epochs in 1, 20:
        file = Path("cmnist-runs", "paper", f"run-epoch{epochs}.npz")
        run = cmnist.train("dense", replace(few, epochs=epochs), digits=digits, checkpoint=file)
        script["main"](["--mnist", str(keras_folder)])
        file.unlink()
    rows = cmnist.stored_census().runs
    assert [(row["epoch"], "refitted" in row) for row in rows] == [(0, 0), (1, 0), (20, 1)]
    assert rows[-1]["histogram"].sum() == run.network.readouts[0].in_features
