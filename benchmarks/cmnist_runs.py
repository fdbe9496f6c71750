"""Make the stored runs of Compositional MNIST.

    python benchmarks/cmnist_runs.py paper --mnist FOLDER --workers 2
    python benchmarks/cmnist_runs.py wide --mnist FOLDER

A run of the paper preset takes several hours on one core, and all of the wide ones take three.
After an interruption, the same command keeps the runs that have ended, and carries on with the
others from their checkpoints. Without --mnist it trains nothing, and only stores the scores of the
checkpoints as they stand. To start again, delete the preset's file and its checkpoints.
The file of the long preset records its own commands.
"""

import argparse
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from systematicity import cmnist, sweep
from systematicity._runs.stored import describe_hardware
from systematicity.cmnist.shipped import SHIPPED, write_scores

Job = tuple[str, int, cmnist.Preset]

COMMAND = "python benchmarks/cmnist_runs.py {} --mnist MNIST"
PAPER, WIDE = cmnist.PRESETS["paper"], cmnist.PRESETS["wide"]
DOUBLE_STEP = replace(WIDE, learning_rate=2 * WIDE.learning_rate, epochs=WIDE.epochs // 2)
PAIR = "dense", "split"
PLANS: dict[str, list[Job]] = {
    "paper": [(name, seed, PAPER) for seed in range(3) for name in PAIR],
    # Seed 0 is left out, because the preset was chosen on it.
    "wide": [
        *((name, seed, DOUBLE_STEP) for seed in (1, 2) for name in PAIR),
        *[("dense", 1, WIDE), ("split", 1, WIDE), ("dense", 2, WIDE)],
    ],
}
STAGES = 20, 50, 100, 150, 200, 250, 300  # the epochs whose weights are kept, for cmnist_census.py


def checkpoint(folder: Path, job: Job) -> Path:
    name, seed, preset = job
    return folder / f"{name}-{seed}-rate{preset.learning_rate}-scale{preset.label_scale:g}.npz"


def train(folder: Path, mnist: str, job: Job) -> None:
    """Take one run to its end, on one thread, since its round-off depends on their number."""
    (name, seed, preset), path = job, checkpoint(folder, job)
    torch.set_num_threads(1)
    run = partial(cmnist.train, name, seed=seed, digits=cmnist.load_digits(mnist), checkpoint=path)
    with threadpool_limits(1):
        for epoch in STAGES:
            stage = path.with_name(f"{path.stem}-epoch{epoch}.npz")
            if epoch <= preset.epochs and not stage.exists():
                run(replace(preset, epochs=epoch))
                shutil.copy(path, stage)
        run(preset)


def furthest(preset: str, folder: Path) -> dict[Job, cmnist.Run]:
    """Each run that has begun, from its checkpoint or the stored file, whichever is longer."""
    runs = list(cmnist.load_stored(preset=preset).runs) if SHIPPED[preset].exists() else []
    paths = (checkpoint(folder, job) for job in PLANS[preset])
    runs += [cmnist.load_run(path) for path in paths if path.exists()]
    found = {}
    for name, seed, settings in PLANS[preset]:
        own = [run for run in runs if (run.architecture, run.seed) == (name, seed)]
        if own := [run for run in own if replace(run.preset, epochs=settings.epochs) == settings]:
            found[name, seed, settings] = max(own, key=lambda run: len(run.train.error))
    return found


def replay_of(preset: str) -> cmnist.Preset:
    """The settings of a run on the bundled digits, which the tests train again."""
    first = PLANS[preset][0][2]
    return replace(first, train_triples=48, test_triples=16, epochs=2)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("preset", choices=list(PLANS))
    add("--mnist", metavar="FOLDER", help="full MNIST")
    add("--out", metavar="FOLDER", type=Path, default="cmnist-runs", help="for checkpoints")
    add("--workers", type=int, default=1, help="how many runs to train at once")
    options = parser.parse_args(arguments)
    preset, folder = options.preset, options.out / options.preset

    if options.mnist:
        begun = furthest(preset, folder)
        ended = [job for job, run in begun.items() if len(run.train.error) > job[2].epochs]
        left = [job for job in PLANS[preset] if job not in ended]
        with ProcessPoolExecutor(options.workers) as pool:
            sweep(partial(train, folder, options.mnist), left, executor=pool)
    runs, replay = furthest(preset, folder).values(), cmnist.train("dense", replay_of(preset))
    stored = cmnist.StoredRuns(COMMAND.format(preset), describe_hardware(), tuple(runs), replay)
    write_scores(SHIPPED[preset], stored, cmnist.PRESETS[preset])
    for run in runs:
        print(f"{run.architecture} {run.seed}: {len(run.train.error) - 1} epochs")


if __name__ == "__main__":
    main()
