"""Make the stored runs of the chapter on language models.

    python benchmarks/language_model_runs.py trained
    python benchmarks/language_model_runs.py pretrained

The code is that of the chapter's cells that are tagged ``stored-model``. Each run is saved as it
ends, and the command goes on from where it stopped. After a change to those cells, delete the
file first.
"""

import argparse
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import jupytext
import torch

from systematicity import language_models
from systematicity._runs.stored import Stored, describe_hardware, write_stored
from systematicity.language_models.stored import FILES

CHAPTER = Path(__file__).parents[1] / "book" / "language-models.md"
MODELS = ["distilbert/distilgpt2", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
BASE_PROMPTS, PROMPTS = 32, 24  # for the base case, and for each of the others
TRIALS, SEED = 24, 1

Row = dict[str, Any]


def chapter_code() -> dict[str, Any]:
    """Everything that the chapter's tagged cells define."""
    names: dict[str, Any] = {}
    for cell in jupytext.read(CHAPTER).cells:
        if "stored-model" in cell.metadata.get("tags", ()):
            exec(cell.source, names)
    return names


def complete(kind: str, settings: Row, jobs: list[Row], score: Callable[..., Row]) -> None:
    """Add to the file of ``kind`` the scores of every job that it lacks."""
    file, runs = FILES[kind], []
    if file.exists():
        old = language_models.stored_runs(kind)
        if old.settings != settings:
            raise SystemExit(f"{file} was made with other settings: delete it to start again")
        runs = list(old.runs)
    command = f"python benchmarks/language_model_runs.py {kind}"
    for job in jobs:
        if not any(job.items() <= run.items() for run in runs):
            runs.append(job | score(**job))
            write_stored(file, Stored(command, describe_hardware(), settings, runs))
            print(*job.values(), flush=True)


def trained(code: dict[str, Any]) -> None:
    """Train the transformer and the tensor network."""

    def score(function: str, **arguments: Any) -> Row:
        trials = code[function](**arguments, trials=TRIALS, seed=SEED)
        scores = {"unseen": trials.max_accuracy, "seen": trials.seen_accuracy}
        return scores | {"converged": trials.converged, "epochs": trials.epochs}

    jobs = [
        {"function": "paired_contest", "overlap": overlap, "shortcut": shortcut}
        for overlap, shortcut in product([2, 6, 10], [True, False])
    ]
    jobs += [
        {"function": "contest", "network": network, "protocol": protocol, "overlap": overlap}
        for overlap, (network, protocol) in product(range(5), code["ENTRANTS"])
    ]
    complete("trained", {"trials": TRIALS, "seed": SEED}, jobs, score)


def plan(cases: Row) -> list[tuple[int, str, str]]:
    """The seed, the case and the model of every prompt."""
    others = [case for case in cases if case != "base"]
    base = product(range(BASE_PROMPTS), ["base"], MODELS)
    return [*base, *product(range(PROMPTS), others, MODELS)]


def pretrained(code: dict[str, Any]) -> None:
    """Give every case of the test to every model."""
    import transformers
    from huggingface_hub import hf_hub_download

    loaded = {name: language_models.Pretrained(name) for name in MODELS}
    cases = {name: code["BASE"] | change for name, change in code["CHANGES"].items()}
    settings = {
        # The hub's client keeps each file in a folder that is named for its revision.
        "revisions": {m: Path(hf_hub_download(m, "config.json")).parent.name for m in MODELS},
        "parameters": {name: model.network.num_parameters() for name, model in loaded.items()},
        "transformers": transformers.__version__,
        "cases": cases,
    }

    def score(model: str, case: str, seed: int) -> Row:
        return {"leads": code["give_test"](loaded[model], cases[case], seed)}

    jobs = [{"model": model, "case": case, "seed": seed} for seed, case, model in plan(cases)]
    complete("pretrained", settings, jobs, score)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make the chapter's stored runs.")
    parser.add_argument("kind", choices=["trained", "pretrained"])
    torch.set_num_threads(1)
    {"trained": trained, "pretrained": pretrained}[parser.parse_args().kind](chapter_code())
