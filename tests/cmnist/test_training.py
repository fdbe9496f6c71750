import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from systematicity import Diverged, cmnist, sweep
from systematicity.cmnist.descent import repeatable

ARCHITECTURES = ["dense", "split", "systematic_only"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_the_paper_preset_has_the_authors_layers_and_spread():
    dense, split = (cmnist.Network(name, "paper") for name in ("dense", "split"))

    def stack(f, outputs):
        weights = [(f, 1, 9, 27), (f, f, 7, 21), (f, f, 5, 15), (outputs, f * 10 * 24)]
        return weights + [shape[:1] for shape in weights]

    assert sorted(p.shape for p in dense.parameters()) == sorted(stack(32, 1030))
    assert sorted(p.shape for p in split.parameters()) == sorted(stack(16, 30) + stack(16, 1000))
    for weight in dense.parameters():
        five_errors = 5 / (2 * weight.numel()) ** 0.5
        assert weight.std().item() == pytest.approx(0.01, rel=five_errors)
    assert split(torch.ones(2, 28, 84)).shape == (2, 1030)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("momentum", [0, 0.9])
def test_training_is_a_plain_torch_loop(digits, tiny, architecture, momentum):
    preset = replace(tiny, momentum=momentum, bias=True, label_scale=3)
    run = cmnist.train(architecture, preset, seed=5, digits=digits)
    network = cmnist.Network(architecture, preset, seed=5)
    data = cmnist.compose(preset, seed=5, digits=digits).train
    images, targets = torch.tensor(data.images), torch.tensor(data.targets(3))
    optimizer = torch.optim.SGD(network.parameters(), lr=preset.learning_rate, momentum=momentum)
    for epoch in 1, 2, 3:
        for batch in np.split(np.random.default_rng([5, 2, epoch]).permutation(70), [32, 64]):
            outputs = network(images[batch])
            optimizer.zero_grad()
            ((outputs - targets[batch, : outputs.shape[1]]) ** 2).sum(1).mean().backward()
            optimizer.step()
    torch.testing.assert_close(run.network.state_dict(), network.state_dict())
    heads = 1 if architecture == "systematic_only" else 2
    assert run.train_error.shape == run.test_error.shape == (4, heads)
    np.testing.assert_array_equal([run.train_error[0], run.test_error[0]], 1)


def test_relative_errors_have_both_of_their_names(digits, tiny):
    run = cmnist.train("dense", tiny, digits=digits)
    for part in "train", "test":
        error = getattr(run, part).error
        for name in f"relative_{part}_error", f"{part}_error":
            np.testing.assert_array_equal(getattr(run, name), error / error[0])


def test_only_the_dense_systematic_head_feels_the_other_label(digits, tiny):
    for architecture, independent in ("split", True), ("dense", False):
        low, high = (
            cmnist.train(architecture, replace(tiny, label_scale=s), digits=digits) for s in (1, 10)
        )
        assert np.array_equal(low.test.error[:, 0], high.test.error[:, 0]) == independent


def test_scores_of_a_network_with_known_outputs(tiny):
    network = cmnist.Network("split", replace(tiny, bias=True))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.fill_(1)
        network.stacks[1][3].bias[0] = -1e6  # one of the two filters in the middle layer
        for readout, active in zip(network.readouts, ([4, 10, 27], [417]), strict=True):
            readout.weight.zero_()
            readout.bias.zero_()[active] = 1
    numbers = np.repeat([407, 123], [150, 50])
    score = cmnist.evaluate(network, cmnist.Triples(np.ones((200, 14, 42), np.float32), numbers))
    np.testing.assert_allclose(score.error, [6 / 4, 101])
    np.testing.assert_allclose(score.number_accuracy, [3 / 4, 0])
    np.testing.assert_allclose(score.digit_accuracy, [3 / 4, 1 / 2])
    np.testing.assert_allclose(score.dead_fraction, [0, 1 / 2])
    with pytest.raises(ValueError, match="triples has shape"):
        cmnist.evaluate(network, cmnist.Triples(np.ones((200, 28, 84), np.float32), numbers))


def test_the_book_preset_learns_to_read_real_digits():
    run = cmnist.train("systematic_only", replace(cmnist.PRESETS["book"], epochs=3))
    before, after = run.test.digit_accuracy[[0, -1], 0]
    assert before < 0.2
    assert after > 0.7


def test_the_seed_is_the_only_randomness(digits, tiny, assert_same):
    state = torch.get_rng_state()
    run = cmnist.train("dense", tiny, seed=1, digits=digits)
    assert torch.equal(state, torch.get_rng_state())
    with torch.no_grad():
        assert_same(run, cmnist.train("dense", tiny, seed=np.int64(1), digits=digits))
    assert (run.test.error != cmnist.train("dense", tiny, seed=2, digits=digits).test.error).all()


@pytest.mark.parametrize(
    "pool",
    [
        ThreadPoolExecutor,
        partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn")),
    ],
    ids=["threads", "processes"],
)
def test_a_sweep_gives_the_same_runs_on_an_executor(digits, tiny, pool):
    job = partial(cmnist.train, preset=tiny, digits=digits)
    with pool(2) as executor:
        runs = sweep(job, ARCHITECTURES, executor=executor)
    for run, serial in zip(runs, sweep(job, ARCHITECTURES), strict=True):
        torch.testing.assert_close(run.network.state_dict(), serial.network.state_dict())


def test_divergence_is_an_error(digits, tiny):
    with pytest.raises(Diverged, match="diverges at learning_rate"):
        cmnist.train("dense", replace(tiny, learning_rate=1e30, bias=True), digits=digits)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("architecture", "modular"),
        ("preset", "large"),
        ("seed", -1),
        ("seed", 1.5),
        ("digits", "some/folder"),
        ("device", "abacus"),
        ("device", "cuda:99"),
        ("checkpoint", 7),
    ],
)
def test_a_bad_argument_is_named(digits, tiny, name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name}"):
        cmnist.train(**{"architecture": "dense", "preset": tiny, "digits": digits, name: value})


@pytest.mark.parametrize("name", ["train_triples", "test_triples", "filters", "epochs"])
def test_a_request_beyond_memory_is_refused(tiny, name):
    with pytest.raises(MemoryError, match="SYSTEMATICITY_MEMORY_GB"):
        cmnist.train("dense", replace(tiny, **{name: 10**12}))


@needs_gpu
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_gpu_agrees_with_the_cpu(digits, tiny, architecture):
    start = cmnist.Network(architecture, tiny).state_dict()
    cpu, gpu = (cmnist.train(architecture, tiny, digits=digits, device=d) for d in ("cpu", "cuda"))
    for name, weight in cpu.weights.items():
        moved = np.linalg.norm(weight - start[name].numpy())
        # A GPU convolves with 10-bit mantissas, and each of the nine steps may lose 2⁻¹⁰.
        assert np.linalg.norm(gpu.weights[name] - weight) < 9 * 2**-10 * moved


@pytest.mark.parametrize("tf32", [False, True])
def test_being_repeatable_changes_one_flag_and_puts_it_back(monkeypatch, tf32):
    cudnn = torch.backends.cudnn
    monkeypatch.setattr(cudnn, "allow_tf32", tf32)
    with repeatable():
        assert (cudnn.deterministic, cudnn.allow_tf32) == (True, tf32)
    assert (cudnn.deterministic, cudnn.allow_tf32) == (False, tf32)


@needs_gpu
def test_a_gpu_without_tf32_keeps_single_precision(digits, tiny, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    wide = replace(tiny, filters=32)  # enough channels for cuDNN to use TF32 if it may
    cpu, gpu = (cmnist.train("dense", wide, digits=digits, device=d) for d in ("cpu", "cuda"))
    for name, weight in cpu.weights.items():
        # Halfway, in bits, between TF32's mantissa of 10 and single precision's of 23
        assert np.linalg.norm(gpu.weights[name] - weight) < 2**-16 * np.linalg.norm(weight)


@needs_gpu
def test_a_gpu_resumes_to_the_same_result(digits, tiny, tmp_path, assert_same):
    job = partial(cmnist.train, "split", digits=digits, device="cuda")
    job(replace(tiny, epochs=1), checkpoint=tmp_path / "run.npz")
    assert_same(job(tiny, checkpoint=tmp_path / "run.npz"), job(tiny))
