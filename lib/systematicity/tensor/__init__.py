"""Tensor products and the tensor-recurrent network of Phillips (1994).

A network hears a sentence one word at a time, and is then asked for the word in one position.
It is tested on nouns that it never heard in that position::

    from systematicity import tensor

    result = tensor.overlap_experiment("tensor", overlap=0, trials=30, seed=0)
    print(result.max_accuracy.mean(), result.converged.mean())
"""

from systematicity._guards.extras import require_extra

require_extra("tensor", "torch", "torch")

# ruff: noqa: E402
from systematicity.tensor.binding import bind, orthogonality, superpose, unbind
from systematicity.tensor.experiments import Trials, experiment, overlap_experiment, overlap_sweep
from systematicity.tensor.networks import Elman, Feedforward, TensorRecurrent, layer
from systematicity.tensor.tasks import WORDS, Sequences, Task, pair_task, sentence_task
from systematicity.tensor.training import Protocol, score

__all__ = [
    "WORDS",
    "Elman",
    "Feedforward",
    "Protocol",
    "Sequences",
    "Task",
    "TensorRecurrent",
    "Trials",
    "bind",
    "experiment",
    "layer",
    "orthogonality",
    "overlap_experiment",
    "overlap_sweep",
    "pair_task",
    "score",
    "sentence_task",
    "superpose",
    "unbind",
]
