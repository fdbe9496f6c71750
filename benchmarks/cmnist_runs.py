"""Make the stored runs of the wide preset of Compositional MNIST, in about three hours on one core.

    python benchmarks/cmnist_runs.py --mnist FOLDER

Each run is added to wide.json as it ends. After an interruption, the same command keeps those, and
carries on from its checkpoint with the next. To start again, delete the file and the checkpoints.
The file of the long preset records its own commands.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from systematicity import cmnist
from systematicity._runs.stored import describe_hardware
from systematicity.cmnist.shipped import SHIPPED, write_scores

COMMAND = "python benchmarks/cmnist_runs.py --mnist MNIST"
WIDE = cmnist.PRESETS["wide"]
HALF_STEP = replace(WIDE, learning_rate=WIDE.learning_rate / 2, epochs=2 * WIDE.epochs)
# Seed 0 is left out, because the preset was chosen on it.
PLAN = [
    ("dense", 1, WIDE),
    ("split", 1, WIDE),
    ("dense", 2, WIDE),
    ("split", 2, WIDE),
    ("dense", 1, HALF_STEP),
    ("split", 1, HALF_STEP),
    ("dense", 2, HALF_STEP),
]
# A run on the bundled digits, which the tests train again
REPLAY = replace(WIDE, train_triples=48, test_triples=16, epochs=2)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--mnist", metavar="FOLDER", required=True, help="full MNIST")
    add("--out", metavar="FOLDER", type=Path, default="cmnist-runs/wide", help="for checkpoints")
    options = parser.parse_args(arguments)

    torch.set_num_threads(1)  # the round-off, and so a long run's details, depend on this
    digits = cmnist.load_digits(options.mnist)
    replay = cmnist.train("dense", REPLAY)
    runs = list(cmnist.load_stored(preset="wide").runs) if SHIPPED["wide"].exists() else []
    done = [(run.architecture, run.seed, run.preset) for run in runs]
    for architecture, seed, preset in PLAN:
        if (architecture, seed, preset) in done:
            continue
        path = options.out / f"{architecture}-{seed}-{preset.learning_rate}-run.npz"
        runs.append(cmnist.train(architecture, preset, seed=seed, digits=digits, checkpoint=path))
        stored = cmnist.StoredRuns(COMMAND, describe_hardware(), tuple(runs), replay)
        write_scores(SHIPPED["wide"], stored, WIDE)
    print(f"{SHIPPED['wide']} holds {len(runs)} runs")


if __name__ == "__main__":
    main()
