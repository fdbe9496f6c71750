"""Make the stored runs of the SCAN chapter: python benchmarks/scan_runs.py

The models are those of the chapter's cells that are tagged ``stored-model``. Each run is saved as
it ends, and the command goes on from where it stopped. If a model or the trainer has changed,
which shows in a short run of each model, the study that uses it starts again.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jupytext
import numpy as np
import torch
from torch import Tensor, nn

from systematicity import scan
from systematicity._runs.stored import Stored, describe_hardware, write_stored
from systematicity.scan.stored import FILES

CHAPTER = Path(__file__).parents[1] / "book" / "scan.md"
COMMAND = "python benchmarks/scan_runs.py"
SHORT_STEPS = 12
# A loss near 2 is good to about 1e-6 in single precision, which each processor rounds in its own
# way, and the errors of a dozen steps can add up.
SHORT_TOLERANCE = 2e-5
TRANSPLANT_STRIDE = 11  # it divides no period in the order of the commands

# The models were tuned on the add-jump split, with seeds below 20 and from 100.
PLANS = {
    "splits": [
        ("what and where", "add_jump", range(20, 40)),
        ("ordinary", "add_jump", range(20, 40)),
        ("no bottleneck", "add_jump", range(20, 40)),
        ("not kept apart", "add_jump", range(20, 28)),
        *(
            (name, split, range(20, 24))
            for split in ("length", "around_right", "random", "add_turn_left")
            for name in ("what and where", "ordinary")
        ),
    ],
    "ablations": [
        ("what and where", "add_jump", range(40, 48)),
        ("no noise", "add_jump", range(40, 48)),
        ("no cost", "add_jump", range(40, 48)),
        ("hearing decoder", "add_jump", range(40, 48)),
        ("what and where", "add_left", range(40, 48)),
    ],
}


def chapter_code() -> dict[str, Any]:
    """The names that the chapter's tagged cells define."""
    names: dict[str, Any] = {"nn": nn, "partial": partial, "scan": scan, "torch": torch}
    for cell in jupytext.read(CHAPTER).cells:
        if "stored-model" in cell.metadata.get("tags", ()):
            exec(cell.source, names)
    return names


CODE = chapter_code()
MODELS: dict[str, tuple[Callable[[], nn.Module], int]] = CODE["MODELS"]


def short_run(model: Callable[[], nn.Module]) -> list[float]:
    """The losses of a run that is quick to repeat, and passes through every stage of training."""
    data = scan.split("add_jump")
    sample = scan.Split(data.train[::100], data.test[::1000])
    return scan.experiment(model, sample, [0], steps=SHORT_STEPS).loss[0].round(6).tolist()


def full_run(study: str, name: str, split: str, seed: int) -> dict[str, Any]:
    """Train one seed, and keep its scores."""
    model, steps = MODELS[name]
    data = CODE["add_left"]() if split == "add_left" else scan.split(split)
    results = scan.experiment(model, data, [seed], steps=steps, history=True)
    run = {"model": name, "split": split, "seed": seed}
    run |= {"train": results.train_accuracy[0].round(5), "test": results.test_accuracy[0].round(5)}
    network = results.networks[0]
    if hasattr(network, "where"):
        run["from_jump"] = distances(network, where(network)[scan.TOKENS.index("jump")])
    if split == "length":
        run["told_when_to_stop"] = told_when_to_stop(network, data)
    if study == "ablations":
        run["from_origin"] = distances(network, torch.zeros(()))
        for change, patient in transplants(network, results.history[0][0], split).items():
            run[change] = round(scan.score(patient, data.test[::TRANSPLANT_STRIDE]), 5)
    return run


def where(network: nn.Module) -> Tensor:
    """The where vectors, as rows."""
    return network.get_parameter("where.weight").detach()


def distances(network: nn.Module, point: Tensor) -> Any:
    """How far each where vector is from a point."""
    return (where(network) - point).norm(dim=1).numpy()


def told_when_to_stop(network: nn.Module, data: scan.Split) -> Any:
    """The score on the actions before the <end>, to tell stopping early from other faults."""
    commands, actions = scan.encode(data.test)
    with torch.no_grad():
        scores = network(commands, nn.functional.pad(actions[:, :-1], (1, 0)))
    right = (scores[..., 1:].argmax(-1) + 1 == actions) | (actions == 0)
    return right.all(1).double().mean().numpy()


def transplants(network: nn.Module, untrained: nn.Module, split: str) -> dict[str, nn.Module]:
    """Copies of a trained network, each with one vector replaced."""
    transplant, token, action = CODE["transplant"], scan.TOKENS.index, scan.ACTIONS.index
    if split == "add_left":
        right = where(network)[token("right")]
        return {"where_of_right": transplant(network, "where", token("left"), right)}
    walk, first = where(network)[token("walk")], where(untrained)[token("jump")]
    patients = {
        "where_of_walk": transplant(network, "where", token("jump"), walk),
        "where_as_it_began": transplant(network, "where", token("jump"), first),
    }
    if hasattr(network, "action"):
        heard = network.get_parameter("action.weight")[action("I_WALK")]
        patients["heard_as_walk"] = transplant(network, "action", action("I_JUMP"), heard)
    return patients


def complete(study: str) -> None:
    """Make every run of a study that is not yet stored."""
    plan = PLANS[study]
    steps = {name: MODELS[name][1] for name, _, _ in plan}
    short = {name: short_run(MODELS[name][0]) for name in steps}
    settings = {"steps": steps, "short_runs": short}

    runs = []
    if FILES[study].exists() and (old := scan.stored_runs(study)).settings["steps"] == steps:
        before = [old.settings["short_runs"][name] for name in short]
        if np.allclose(before, list(short.values()), rtol=0, atol=SHORT_TOLERANCE):
            runs = list(old.runs)
    done = {(run["model"], run["split"], run["seed"]) for run in runs}
    jobs = [(name, split, seed) for name, split, seeds in plan for seed in seeds]
    for job in sorted(jobs, key=lambda job: job[2]):
        if job not in done:
            runs.append(full_run(study, *job))
            write_stored(FILES[study], Stored(COMMAND, describe_hardware(), settings, runs))
            print(*job, f"train {runs[-1]['train']:.1%}, test {runs[-1]['test']:.1%}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for study in PLANS:
        complete(study)
