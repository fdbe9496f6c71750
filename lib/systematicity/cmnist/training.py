"""Training that is scored after every epoch, and can stop there and carry on later."""

import math
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from systematicity._guards.arguments import integer
from systematicity._guards.divergence import require_descent
from systematicity._guards.files import PathLike, as_path
from systematicity._guards.memory import require_memory
from systematicity._runs.progress import progress
from systematicity.cmnist.descent import Descent, available_device, repeatable
from systematicity.cmnist.digits import Digits, fingerprint, load_digits
from systematicity.cmnist.files import exclusive
from systematicity.cmnist.networks import Network
from systematicity.cmnist.presets import Preset, resolve
from systematicity.cmnist.runs import Run, continuation, save_run
from systematicity.cmnist.scores import appended, no_scores, score
from systematicity.cmnist.task import Task, Triples, compose


def train(
    architecture: str,
    preset: str | Preset = "book",
    *,
    seed: int = 0,
    digits: Digits | None = None,
    device: str | torch.device = "cpu",
    checkpoint: PathLike | None = None,
) -> Run:
    """Train a :class:`Network` by stochastic gradient descent, and score it after every epoch.

    The loss is the squared error, summed over the outputs and averaged over a batch of P images:
    (‖Ω̂ − Ω‖² + ‖Γ̂ − Γ‖²) / P. See :doc:`/book/compositional-mnist`.

    Parameters
    ----------
    architecture
        ``"dense"``, ``"split"`` or ``"systematic_only"``.
    preset
        A :class:`Preset`, or the name of one in ``PRESETS``.
    seed
        Fixes the task that :func:`compose` makes, the initial weights and the order of the images.
    digits
        From :func:`load_digits`. The default is the bundled sample.
    device
        ``"cpu"``, or a GPU such as ``"cuda"``. There cuDNN is made deterministic while the run
        lasts, so runs that share a GPU need a process each. Torch's other settings, such as TF32,
        are left as you set them.
    checkpoint
        A file to which the run is saved after every epoch. If it exists, training carries on from
        it, to the same result as an unbroken run on the same hardware and number of threads. Of
        the settings, only ``epochs`` may have changed. One run at a time may use a file.

    Returns
    -------
    Run
        The scores of each head before training and after every epoch, and the last weights.

    Raises
    ------
    Diverged
        If training diverges.
    ValueError
        If the checkpoint holds another run, or another run is using it.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from systematicity import cmnist
    >>> brief = replace(cmnist.PRESETS["book"], train_triples=320, test_triples=50, epochs=2)
    >>> run = cmnist.train("split", brief)
    >>> run.relative_test_error.shape  # [epoch, head]
    (3, 2)
    >>> bool(run.relative_test_error[-1, 0] < 1)
    True
    """
    preset, seed, device = resolve(preset), integer("seed", seed), available_device(device)
    path = None if checkpoint is None else as_path("checkpoint", checkpoint)
    units = preset.filters * sum(map(math.prod, preset.shapes[1:]))
    activity = 12 * units * min(preset.batch_size, preset.train_triples)  # with its gradients
    require_memory(activity + 2000 * preset.epochs, "Training", "lower batch_size or epochs")
    network = Network(architecture, preset, seed=seed).to(device)
    task = compose(preset, seed=seed, digits=digits)
    digits_hash = fingerprint(digits or load_digits())

    run = Run(architecture, preset, seed, digits_hash, no_scores(), no_scores(), {}, {})
    with nullcontext() if path is None else exclusive(path):
        if path is not None and path.exists():
            run = continuation(path, run)
        with repeatable() if device.type == "cuda" else nullcontext(), torch.enable_grad():
            descent = Descent(network, task.train, device)
            descent.restore(run.weights, run.velocities)
            epochs_left = range(len(run.train.error), preset.epochs + 1)
            for epoch in progress(epochs_left, f"{architecture} {seed}"):
                if epoch > 0:  # row 0 of the history scores the untrained network
                    descent.train_epoch(_order(run, epoch))
                run = _with_epoch_scored(run, descent, task)
                require_descent(
                    run.train.error[-1].sum(), run.train.error[0].sum(), preset.learning_rate
                )
                if path is not None:
                    save_run(run, path)
    return run


def _order(run: Run, epoch: int) -> torch.Tensor:
    """The shuffled images of one epoch. It has a stream of its own, so a resumed run agrees."""
    rng = np.random.default_rng([run.seed, 2, epoch])
    return torch.from_numpy(rng.permutation(run.preset.train_triples))


def _with_epoch_scored(run: Run, descent: Descent, task: Task) -> Run:
    """The run with one more row of scores, and with the weights that earned them."""
    first = slice(run.preset.test_triples)  # scoring every training image would cost an epoch
    watched = Triples(task.train.images[first], task.train.numbers[first])
    scored = partial(score, descent.network, by_spectra=descent.by_spectra)
    weights, velocities = descent.state()
    return replace(
        run,
        train=appended(run.train, scored(watched)),
        test=appended(run.test, scored(task.test)),
        weights=weights,
        velocities=velocities,
    )
