"""The batched trainer against one network at a time, written with plain torch."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss, pad

from systematicity import tensor

# Under vmap, torch runs attention one network at a time, and says so.
pytestmark = pytest.mark.filterwarnings("ignore:There is a performance drop")


def plain_tensor(network, words, question):
    state, held, outputs = words.new_zeros(8), words.new_zeros(8, 5), []
    for word in words:
        filler = network.to_hidden(word).tanh()
        narrow = network.to_bottleneck(filler).tanh()
        state = (network.to_state(narrow) + network.from_context(state)).tanh()
        role = network.to_role(state).tanh()
        held = held + torch.outer(filler, role)
        outputs.append(network.to_output(held @ role).tanh())
    outputs.append(network.to_output(held @ network.to_cue(question).tanh()).tanh())
    return torch.stack(outputs)


def plain_elman(network, words, question):
    weights = torch.cat([network.from_word.weight, network.from_question.weight], 1)
    state, outputs = words.new_zeros(20), []
    for step in torch.block_diag(words, question):
        state = (weights @ step + network.from_word.bias + network.from_context(state)).tanh()
        outputs.append(network.to_output(state).tanh())
    return torch.stack(outputs)


def plain_feedforward(network, words, question):
    hidden = (network.from_words(torch.cat(list(words))) + network.from_question(question)).tanh()
    return torch.stack(network.to_output(hidden).tanh().split(8))


def replay(result, trial, forward, protocol):
    network, steps = result.network(trial, epoch=0), slice(0 if protocol.auto_associate else 3, 4)
    examples = list(zip(*result.task(trial).train.encode(), strict=True))
    optimizer = torch.optim.SGD(network.parameters(), lr=protocol.learning_rate)
    for epoch, order in enumerate(result.orders(trial), start=1):
        for words, question, target in (examples[i] for i in order):
            optimizer.zero_grad()
            ((forward(network, words, question) - target)[steps].square().sum() / 2).backward()
            optimizer.step()
        with torch.no_grad():
            worst = max((forward(network, w, q) - t)[steps].abs().max() for w, q, t in examples)
        if worst < protocol.tolerance or epoch == protocol.max_epochs:
            return network, epoch, bool(worst < protocol.tolerance)


@pytest.mark.parametrize(
    ("model", "forward", "protocol"),
    [
        ("tensor", plain_tensor, tensor.Protocol(max_epochs=15)),
        ("tensor", plain_tensor, tensor.Protocol(0.05, max_epochs=2, auto_associate=False)),
        ("elman", plain_elman, tensor.Protocol(max_epochs=2)),
        ("feedforward", plain_feedforward, tensor.Protocol(max_epochs=2)),
    ],
)
def test_a_batch_equals_one_trial_at_a_time(model, forward, protocol):
    result = tensor.overlap_experiment(model, overlap=1, trials=3, protocol=protocol)
    for trial in range(3):
        network, epochs, converged = replay(result, trial, forward, protocol)
        assert (epochs, converged) == (result.epochs[trial], result.converged[trial])
        # Sums in another order differ by round-off, which a few hundred updates amplify.
        expected = result.network(trial).state_dict()
        torch.testing.assert_close(network.state_dict(), expected, atol=1e-9, rtol=0)

        task = result.task(trial)
        outputs = network(*task.test.encode()[:2])[:, -1].detach().numpy()
        assert result.max_accuracy[trial] == np.mean(outputs.argmax(1) == task.test.answers)
        gaps = np.abs(outputs - np.eye(8)[task.test.answers]).max(1)
        assert result.half_accuracy[trial] == np.mean(gaps < 0.5)
        assert result.seen_accuracy[trial] == tensor.score(network, task.seen)[0]


class Constant(nn.Module):
    def __init__(self, answer):
        super().__init__()
        self.answer = torch.tensor(answer)

    def forward(self, words, question):
        return self.answer.expand(len(words), 3, -1)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ([0.6, 0.4], (1, 1)),
        ([0.4, 0.1], (1, 0)),
        ([0.9, -0.6], (1, 0)),
        ([0.1, 0.2], (0, 0)),
        ([0.7, 0.7], (0, 0)),
        ([np.nan, np.nan], (0, 0)),
    ],
)
def test_the_two_criteria(answer, expected):
    assert tensor.score(Constant(answer), tensor.Sequences([[0, 1]], [0], 2)) == expected


def test_history_holds_the_weights_at_which_a_shorter_run_ends():
    short, long, kept = (
        tensor.overlap_experiment(trials=2, protocol=tensor.Protocol(max_epochs=n), history=history)
        for n, history in [(1, False), (2, False), (2, True)]
    )
    torch.testing.assert_close(kept.network(1, 1).state_dict(), short.network(1).state_dict())
    torch.testing.assert_close(kept.network(1, 99).state_dict(), long.network(1).state_dict())
    with pytest.raises(ValueError, match=r"epoch=1 .* history=True"):
        long.network(1, 1)
    with pytest.raises(ValueError, match="trial=2 must be an integer from 0 to 1"):
        long.network(2)


def test_score_accepts_single_precision():
    result = tensor.overlap_experiment(trials=1, protocol=tensor.Protocol(max_epochs=3))
    network, test = result.network(0), result.task(0).test
    assert tensor.score(network.float(), test) == (result.max_accuracy[0], result.half_accuracy[0])
    assert next(network.parameters()).dtype == torch.float32


@pytest.mark.parametrize(
    ("answer", "expected"),
    [([9.0, 5.0, 5.0], (1, 1)), ([0.6, 0.4, 0.4], (1, 0)), ([-3.0, -2.0, -9.0], (0, 0))],
)
def test_the_two_criteria_for_logits(answer, expected):
    sequences = tensor.Sequences([[0, 1]], [0], 3)
    assert tensor.score(Constant(answer), sequences, logits=True) == expected


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.output = nn.Linear(11, 32), nn.Linear(32, 8)
        self.places = nn.Parameter(torch.randn(4, 32))
        self.layer = nn.TransformerEncoderLayer(32, 2, 16, dropout=0, batch_first=True)

    def forward(self, words, question):
        tokens = torch.cat([pad(words, (0, 3)), pad(question[:, None], (8, 0))], 1)
        return self.output(self.layer(self.embed(tokens) + self.places))


@pytest.mark.parametrize(
    ("optimizer", "loss", "rate"),
    [("adam", "cross_entropy", 0.01), ("adam", "squared", 0.01), ("sgd", "cross_entropy", 0.05)],
)
def test_a_batch_of_transformers_equals_torchs_own_optimizers_and_losses(optimizer, loss, rate):
    protocol = tensor.Protocol(rate, max_epochs=15, optimizer=optimizer, loss=loss, minibatch=8)
    result = tensor.overlap_experiment(Transformer, overlap=2, trials=3, protocol=protocol)
    if (optimizer, loss) == ("adam", "cross_entropy"):
        assert len(set(result.epochs)) > 1  # so Adam goes on after a trial has left the batch
    for trial in range(3):
        network = result.network(trial, epoch=0).train()
        words, questions, targets = result.task(trial).train.encode()
        kind = torch.optim.Adam if optimizer == "adam" else torch.optim.SGD
        descent = kind(network.parameters(), lr=rate)
        for epoch, order in enumerate(result.orders(trial), start=1):
            for rows in torch.tensor(order).split(8):
                outputs = network(words[rows], questions[rows])
                if loss == "squared":
                    total = mse_loss(outputs, targets[rows], reduction="sum") / 2
                else:
                    total = cross_entropy(outputs.mT, targets[rows].argmax(-1), reduction="sum")
                descent.zero_grad()
                (total / len(rows)).backward()
                descent.step()
            outputs = network(words, questions)
            outputs = outputs if loss == "squared" else outputs.softmax(-1)
            if (outputs - targets).abs().max() < 0.4 or epoch == 15:
                break
        assert epoch == result.epochs[trial]
        # The keys' biases have no gradient but round-off, which Adam divides by its epsilon, 1e-8.
        expected = result.network(trial).state_dict()
        torch.testing.assert_close(network.state_dict(), expected, atol=1e-7, rtol=0)
        scores = tensor.score(network, result.task(trial).test, logits=loss == "cross_entropy")
        assert scores == (result.max_accuracy[trial], result.half_accuracy[trial])
    assert not result.diverged.any()


@pytest.mark.parametrize("max_epochs", [2, 100])  # before the overflow, and after
def test_divergence_is_reported_with_the_way_out(max_epochs):
    protocol = tensor.Protocol(max_epochs=max_epochs)
    with pytest.warns(RuntimeWarning, match=r'2 of 2 trials diverged, .* optimizer="adam"'):
        result = tensor.overlap_experiment(Transformer, trials=2, protocol=protocol)
    assert result.diverged.all()
    assert not result.converged.any()
    assert result.epochs.max() < 100


@pytest.mark.parametrize("setting", [{"optimizer": "Adam"}, {"loss": "mse"}, {"minibatch": 0}])
def test_a_bad_protocol_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))}="):
        tensor.Protocol(**setting)
