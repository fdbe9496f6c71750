"""Make the stored runs of the SCAN chapter: python benchmarks/scan_runs.py

The models are those of the chapter's cells that are tagged ``stored-model``. The command makes the
runs that the files lack, and after an interruption it goes on from where it stopped. If a model or
the trainer has changed, which shows in a short run of each model, delete the file first.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from chapter_cells import stored_code
from torch import Tensor, nn

from systematicity import scan
from systematicity._runs.stored import complete
from systematicity.scan.stored import FILES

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
    # The number in a name is that of the other verbs, or of the other directions.
    "classes": [
        ("what and where", f"add_{new}_{others}", range(50, 58))
        for new in ("jump", "left")
        for others in ("1", "2", "3", "3_synonyms")
    ],
}

CODE = stored_code("scan", nn=nn, partial=partial, scan=scan, torch=torch)
MODELS: dict[str, tuple[Callable[..., nn.Module], int]] = CODE["MODELS"]


def short_run(model: Callable[[], nn.Module]) -> list[float]:
    """The losses of a run that is quick to repeat, and passes through every stage of training."""
    data = scan.split("add_jump")
    sample = scan.Split(data.train[::100], data.test[::1000])
    return scan.experiment(model, sample, [0], steps=SHORT_STEPS).loss[0].round(6).tolist()


def full_run(study: str, model: str, split: str, seed: int) -> dict[str, Any]:
    """Train one seed, and keep its scores."""
    make, steps = MODELS[model]
    data = CODE["add_left"]() if split == "add_left" else scan.split(split)
    results = scan.experiment(make, data, [seed], steps=steps, history=True)
    run = {"train": results.train_accuracy[0].round(5), "test": results.test_accuracy[0].round(5)}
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


def class_run(model: str, split: str, seed: int) -> dict[str, Any]:
    """Train one seed with another number of verbs or directions, and look inside it."""
    make, steps = MODELS[model]
    _, new, count, *synonyms = split.split("_")
    data = CODE["add_one"](new, int(count), bool(synonyms))
    others = CODE["OTHERS"][new][: int(count)]
    sized = partial(make, tokens=len(data.tokens), actions=len(data.actions))
    results = scan.experiment(sized, data, [seed], steps=steps)
    network, token = results.networks[0], data.tokens.index
    patient = CODE["transplant"](network, "where", token(new), where(network)[token(others[0])])
    return {
        "train": results.train_accuracy[0].round(5),
        "test": results.test_accuracy[0].round(5),
        "from_origin": distances(network, torch.zeros(())),
        "means": network.get_parameter("what.weight").argmax(1).numpy(),
        "looks_at_others": attention_on(others, network, data),
        "where_of_other": round(scan.score(patient, data.test, data), 5),
    }


def attention_on(tokens: list[str], network: Any, data: scan.Split) -> Any:
    """The mean attention on these tokens, at the steps of training that take their actions."""
    their_actions = [a for a in data.actions if a.split("_")[-1].lower() in tokens]
    commands, actions = scan.encode(data.train, data)
    present = torch.isin(commands, torch.tensor([data.tokens.index(t) for t in tokens]))
    due = torch.isin(actions, torch.tensor([data.actions.index(a) for a in their_actions]))
    with torch.no_grad():
        attention, _ = network.attend(commands, nn.functional.pad(actions[:, :-1], (1, 0)))
    return (attention * present[:, None]).sum(-1)[due].mean().numpy()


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


def settings_of(study: str) -> dict[str, Any]:
    """The steps and the short run of each model, which are the stored ones if they still hold."""
    names = dict.fromkeys(name for name, _, _ in PLANS[study])
    short = {name: short_run(MODELS[name][0]) for name in names}
    if FILES[study].exists():
        for name, before in scan.stored_runs(study).settings["short_runs"].items():
            if name in short and np.allclose(before, short[name], rtol=0, atol=SHORT_TOLERANCE):
                short[name] = before
    return {"steps": {name: MODELS[name][1] for name in names}, "short_runs": short}


if __name__ == "__main__":
    torch.set_num_threads(1)
    for study, groups in PLANS.items():
        plan = [{"model": m, "split": s, "seed": seed} for m, s, seeds in groups for seed in seeds]
        plan.sort(key=lambda job: job["seed"])
        score = class_run if study == "classes" else partial(full_run, study)
        complete(FILES[study], score, plan, command=COMMAND, settings=settings_of(study))
