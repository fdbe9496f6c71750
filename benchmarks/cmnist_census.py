"""Make the stored census of features: python benchmarks/cmnist_census.py --mnist FOLDER

It looks inside the weights that cmnist_runs.py kept at each stage of the paper's runs, with the
chapter's cells that are tagged ``stored-model``. Stages that the file holds already stay. A run is
left out until it has finished, since one that has to begin again may take another path.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from chapter_cells import stored_code

from systematicity import cmnist
from systematicity._runs.stored import complete
from systematicity.cmnist import shipped, spectra
from systematicity.cmnist.scores import SILENT

CODE = stored_code("compositional-mnist", np=np)
COMMAND = "python benchmarks/cmnist_census.py --mnist MNIST"
PAPER = cmnist.PRESETS["paper"]
EDGES = [0, *(2**power for power in range(16))]  # of the histogram, in images
REFITTED = 20, PAPER.epochs  # a refit takes longer than all the rest, so few stages have one
#: An untrained network on a few of the bundled digits, which the tests examine again
REPLAY = {"architecture": "dense", "seed": 0, "epoch": 0}

Array = np.typing.NDArray[np.float32]


def features_of(network: cmnist.Network, triples: cmnist.Triples) -> Array:
    """What the digit head reads, as [image, feature]. Spectra find it sooner than torch."""
    stack, rows = spectra.stacks(network)[0], []
    for images in np.split(triples.images, range(32, len(triples.images), 32)):
        stack.respond(images)
        features = stack.features.T
        rows.append(np.where(features > features.max() * SILENT, features, 0))
    return np.concatenate(rows)


def examine(network: cmnist.Network, task: cmnist.Task, *, refit: bool) -> dict[str, Any]:
    features = features_of(network, task.train)
    weights = network.readouts[0].weight.detach().numpy()[:30].T
    counts, favourites, spells_it = CODE["census"](features, weights, task.train)
    own, live = task.train.numbers[:, None] == favourites, counts > 0
    row = {
        "histogram": np.histogram(counts, EDGES)[0],
        "median": np.median(counts[live]),
        "one_number": np.median(features.sum(axis=0, where=own)[live] / features.sum(axis=0)[live]),
        "spelled": spells_it[live].mean(),
    }
    if refit:
        new = features_of(network, task.test)
        row["own_number"] = np.mean(favourites[new.argmax(axis=1)] == task.test.numbers)
        row["refitted"] = CODE["refitted_error"](features, new, task)
    return row


def replay() -> dict[str, Any]:
    few = replace(PAPER, train_triples=200, test_triples=1)
    return examine(cmnist.Network("dense", few), cmnist.compose(few), refit=False)


def score(files: dict[tuple, Path], mnist: str, **job: Any) -> dict[str, Any]:
    if job == REPLAY:
        return replay()
    run = cmnist.load_run(files[tuple(job.values())])
    task = cmnist.compose(run.preset, seed=run.seed, digits=cmnist.load_digits(mnist))
    return examine(run.network, task, refit=job["epoch"] in REFITTED)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mnist", metavar="FOLDER", required=True, help="full MNIST")
    parser.add_argument("--out", metavar="FOLDER", type=Path, default="cmnist-runs")
    options = parser.parse_args(arguments)

    runs, files = cmnist.load_stored(preset="paper").runs, {}
    finished = {(run.architecture, run.seed) for run in runs if run.preset == PAPER}
    for file in (options.out / "paper").glob("*-epoch*.npz"):
        run = cmnist.load_run(file)
        if (run.architecture, run.seed) in finished:
            files[run.architecture, run.seed, len(run.train.error) - 1] = file
    stored = [REPLAY, *(cmnist.stored_census().runs if shipped.CENSUS.exists() else ())]
    stages = {*files, *(tuple(row[name] for name in REPLAY) for row in stored)}
    plan = [dict(zip(REPLAY, stage, strict=True)) for stage in sorted(stages)]
    job = partial(score, files, options.mnist)
    complete(shipped.CENSUS, job, plan, command=COMMAND, settings={"edges": EDGES})


if __name__ == "__main__":
    main()
