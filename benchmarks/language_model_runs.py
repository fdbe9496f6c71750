"""Make the stored runs of the chapter on language models.

    python benchmarks/language_model_runs.py trained
    python benchmarks/language_model_runs.py pretrained

The code is that of the chapter's cells that are tagged ``stored-model``. The runs that a file
already holds are kept, so after a change to those cells, delete it first.
"""

import argparse
from dataclasses import asdict
from importlib.metadata import version
from itertools import product
from typing import Any

from chapter_cells import stored_code

from systematicity._runs.stored import Row, complete
from systematicity.language_models import Pretrained
from systematicity.language_models.stored import FILES

REVISIONS = {
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
}
PROMPTS = {"base": 32, "natural": 64}  # and 24 for the others. It takes many to show a tie.
TRAINING = {"trials": 24, "seed": 1}
CODE = stored_code("language-models")
PLANS = {
    "trained": [
        *(
            {"function": "paired_contest", "overlap": overlap, "shortcut": shortcut}
            for overlap, shortcut in product([2, 6, 10], [True, False])
        ),
        *(
            {"function": "contest", "network": network, "protocol": protocol, "overlap": overlap}
            for overlap, (network, protocol) in product(range(5), CODE["ENTRANTS"])
        ),
        *({"function": "tensor_at_rate", "rate": rate, "trials": 300} for rate in (0.1, 0.03)),
    ],
    "pretrained": [
        {"model": model, "case": case, "seed": seed}
        for model, case in product(REVISIONS, CODE["CASES"])
        for seed in range(PROMPTS.get(case, 24))
    ],
}


def train(function: str, **arguments: Any) -> Row:
    """Train the transformer or the tensor network."""
    trials = CODE[function](**TRAINING | arguments)
    scores = {"unseen": trials.max_accuracy, "seen": trials.seen_accuracy}
    return scores | {"converged": trials.converged, "epochs": trials.epochs}


def ask(model: str, case: str, seed: int) -> Row:
    """Give one prompt to one model."""
    test = CODE["Test"](**CODE["CASES"][case])
    return {"leads": CODE["give_test"](Pretrained(model, REVISIONS[model]), test, seed)}


def asking() -> Row:
    """What all the pretrained runs have in common."""
    sizes = {m: Pretrained(m, at).network.num_parameters() for m, at in REVISIONS.items()}
    models = {"revisions": REVISIONS, "parameters": sizes, "transformers": version("transformers")}
    return models | {"test": asdict(CODE["Test"]()), "cases": CODE["CASES"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make the chapter's stored runs.")
    parser.add_argument("kind", choices=PLANS)
    kind = parser.parse_args().kind
    score, settings = (train, TRAINING) if kind == "trained" else (ask, asking())
    command = f"python benchmarks/language_model_runs.py {kind}"
    complete(FILES[kind], score, PLANS[kind], command=command, settings=settings)
