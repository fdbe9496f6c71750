"""Products of spectra against torch's direct convolution, done in double precision."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from systematicity import cmnist
from systematicity.cmnist import spectra
from systematicity.cmnist.descent import Descent
from systematicity.cmnist.scores import score

# Single precision is good to 2⁻²⁴, and a sum of up to 2¹² terms may lose the root of that many.
# Each of six transforms can do so, on the way up and on the way down.
ROUND_OFF = 12 * 2**6 * 2**-24
SMALL = cmnist.Preset(
    train_triples=37,  # the last batch is short
    test_triples=35,
    pooling=2,
    filters=8,
    kernels=((4, 9), (3, 10), (5, 5)),  # so that heights and widths are both odd and even
    hidden_scale=0.1,
    epochs=2,
)
PRESETS = [
    SMALL,
    replace(SMALL, kernels=((5, 14), (10, 4)), strides=((1, 1),) * 2, bias=False),
    replace(SMALL, kernels=((14, 2), (1, 25)), strides=((1, 1),) * 2, momentum=0.9),
    cmnist.Preset(train_triples=3, test_triples=1),
]


def assert_close(ours, theirs):
    assert np.linalg.norm(ours - theirs) <= ROUND_OFF * np.linalg.norm(theirs)


def loss(network, triples, rows):
    outputs = network(torch.tensor(triples.images[rows]).double())
    targets = torch.tensor(triples.targets(10)[rows, : outputs.shape[1]])
    return (outputs - targets).square().sum(1).mean()


@pytest.mark.parametrize("preset", PRESETS)
def test_outputs_and_gradients(digits, preset):
    data, network = cmnist.compose(preset, digits=digits).train, cmnist.Network("dense", preset)
    direct, found = copy.deepcopy(network).double(), {}
    loss(direct, data, slice(None)).backward()

    def note(weight, rows, gradient):
        found.setdefault(weight, np.zeros(weight.shape[::-1]))[rows] = gradient
        return 0 * gradient

    assert spectra.suits(network)
    [stack] = spectra.stacks(network)
    assert_close(
        stack.respond(data.images)[1], direct(torch.tensor(data.images).double()).data.numpy()
    )
    stack.descend(data.images, data.targets(10), note)
    for ours, theirs in zip(network.parameters(), direct.parameters(), strict=True):
        assert_close(found[ours].T, theirs.grad.numpy())


@pytest.mark.parametrize("architecture", ["dense", "split", "systematic_only"])
@pytest.mark.parametrize("preset", PRESETS[:3])
def test_several_steps(digits, architecture, preset):
    data = cmnist.compose(preset, digits=digits).train
    network = cmnist.Network(architecture, preset)
    direct, start = copy.deepcopy(network).double(), copy.deepcopy(network.state_dict())
    optimizer = torch.optim.SGD(direct.parameters(), preset.learning_rate, preset.momentum)
    descent, order = Descent(network, data, torch.device("cpu")), torch.arange(37).flip(0)
    for _ in range(2):
        descent.train_epoch(order)
        for rows in order.split(16):
            optimizer.zero_grad()
            loss(direct, data, rows.numpy()).backward()
            optimizer.step()
    for name, weight in direct.state_dict().items():
        moved, error = (weight - start[name]).norm(), (weight - network.state_dict()[name]).norm()
        # Each of the six steps also rounds the weight itself.
        assert error <= ROUND_OFF * moved + 6 * 2**-24 * weight.norm() < moved / 10


@pytest.mark.parametrize("preset", PRESETS[:2])
def test_scores_are_those_of_direct_convolution(preset):
    network, images = (
        cmnist.Network("split", preset),
        cmnist.compose(replace(preset, reuse_images=True)).test,
    )
    images.images[:, :, :20] = 0  # with no biases, some units are then exactly 0
    ours = score(network, images, by_spectra=True)
    for name, value in vars(cmnist.evaluate(network, images)).items():
        np.testing.assert_allclose(getattr(ours, name), value, rtol=ROUND_OFF)


@pytest.mark.parametrize("preset", PRESETS[:3:2])
def test_a_resumed_run_is_the_unbroken_one(digits, tmp_path, assert_same, preset):
    path = tmp_path / "run.npz"
    cmnist.train("split", replace(preset, epochs=1), digits=digits, checkpoint=path)
    resumed = cmnist.train("split", preset, digits=digits, checkpoint=path)
    assert_same(resumed, cmnist.train("split", preset, digits=digits))
    assert_same(resumed, cmnist.load_run(path))


def test_evaluate_sees_a_lesion(digits):
    network = cmnist.Network("dense", replace(SMALL, bias=False))
    network.stacks[0][1].register_forward_hook(lambda _, __, activity: 0 * activity)
    found = cmnist.evaluate(network, cmnist.compose(SMALL, digits=digits).test)
    np.testing.assert_allclose(found.error, [3, 100])


def test_small_or_strided_kernels_stay_with_torch():
    for preset in "book", replace(SMALL, strides=((1, 2), (1, 1), (1, 1)), kernels=((5, 5),) * 3):
        assert not spectra.suits(cmnist.Network("dense", preset))
