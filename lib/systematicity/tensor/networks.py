"""The tensor-recurrent network, and two networks without a tensor.

Each maps ``words[sequence, position, input]`` and ``question[sequence, position]`` to
``outputs[sequence, step, output]``, with a step for each word and a last one for the answer.
The default sizes suit the sentence task, which has eight words and three positions.
"""

import torch
from torch import Tensor, nn

from systematicity._guards.arguments import flag, integer
from systematicity._guards.memory import require_memory
from systematicity.tensor.binding import bind, unbind

INITIAL_RANGE = 0.5


def layer(inputs: int, outputs: int, *, bias: bool = True) -> nn.Linear:
    """A linear layer in double precision, with weights and biases uniform in ±0.5.

    Parameters
    ----------
    inputs, outputs
        Numbers of units.
    bias
        Whether the layer has biases.

    Returns
    -------
    torch.nn.Linear
        A layer that starts as those of the three networks do.

    Examples
    --------
    >>> from systematicity import tensor
    >>> tensor.layer(8, 2)
    Linear(in_features=8, out_features=2, bias=True)
    """
    inputs, outputs = integer("inputs", inputs, 1), integer("outputs", outputs, 1)
    require_memory(8 * (inputs + 1) * outputs, "A layer", "use fewer units")
    result = nn.Linear(inputs, outputs, bias=flag("bias", bias), dtype=torch.float64)
    for parameter in result.parameters():
        nn.init.uniform_(parameter, -INITIAL_RANGE, INITIAL_RANGE)
    return result


class TensorRecurrent(nn.Module):
    """Binds each word to a learned role, and answers by unbinding with a learned cue.

    Its equations are in :doc:`/book/tensor-recurrent-network`. Override :meth:`fillers`,
    :meth:`roles` or :meth:`cue` to vary one part.

    Parameters
    ----------
    inputs, outputs
        Units in the code of a word that is heard, and of one that is spoken.
    positions
        The length of a sentence.
    hidden, state, role
        Units in a filler, in the recurrent state, and in a role or cue.
    bottleneck
        Units between the filler and the state. ``None`` joins the two directly.

    Examples
    --------
    >>> from systematicity import tensor
    >>> words, questions, _ = tensor.sentence_task(overlap=0).train.encode()
    >>> tensor.TensorRecurrent(bottleneck=1)(words, questions).shape
    torch.Size([20, 4, 8])
    """

    stackable = True

    def __init__(
        self,
        inputs: int = 8,
        outputs: int = 8,
        positions: int = 3,
        *,
        hidden: int = 8,
        bottleneck: int | None = 2,
        state: int = 8,
        role: int = 5,
    ) -> None:
        super().__init__()
        hidden, state = integer("hidden", hidden, 1), integer("state", state, 1)
        role = integer("role", role, 1)
        width = hidden if bottleneck is None else integer("bottleneck", bottleneck, 1)
        self.to_hidden = layer(inputs, hidden)
        self.to_bottleneck = None if bottleneck is None else layer(hidden, width)
        self.to_state = layer(width, state)
        self.from_context = layer(state, state, bias=False)
        self.to_role = layer(state, role)
        self.to_cue = layer(integer("positions", positions, 1), role)
        self.to_output = layer(hidden, outputs)

    def fillers(self, words: Tensor) -> Tensor:
        """``fillers[sequence, position, unit]``: a word's code is the same in every position."""
        return torch.tanh(self.to_hidden(words))

    def roles(self, fillers: Tensor) -> Tensor:
        """``roles[sequence, position, unit]``, from the state of a small recurrent network."""
        if self.to_bottleneck is not None:
            fillers = torch.tanh(self.to_bottleneck(fillers))
        return torch.tanh(self.to_role(_recur(self.to_state(fillers), self.from_context)))

    def cue(self, question: Tensor) -> Tensor:
        """``cue[sequence, unit]``, with which each one-hot ``question`` reads the tensor."""
        return torch.tanh(self.to_cue(question))

    def forward(self, words: Tensor, question: Tensor) -> Tensor:
        """Read each word back with its own role, and then read the answer with the cue."""
        fillers = self.fillers(words)
        roles = self.roles(fillers)
        tensors = bind(fillers, roles).cumsum(1)
        answer = unbind(tensors[:, -1:], self.cue(question).unsqueeze(1))
        return torch.tanh(self.to_output(torch.cat([unbind(tensors, roles), answer], 1)))


class Elman(nn.Module):
    """Elman's simple recurrent network, which takes the question as one more time step.

    Parameters
    ----------
    inputs, outputs
        Units in the code of a word that is heard, and of one that is spoken.
    positions
        The length of a sentence.
    hidden
        Units in the recurrent state.

    Examples
    --------
    >>> from systematicity import tensor
    >>> words, questions, _ = tensor.sentence_task(overlap=0).train.encode()
    >>> tensor.Elman(hidden=10)(words, questions).shape
    torch.Size([20, 4, 8])
    """

    stackable = True

    def __init__(
        self, inputs: int = 8, outputs: int = 8, positions: int = 3, *, hidden: int = 20
    ) -> None:
        super().__init__()
        self.from_word = layer(inputs, integer("hidden", hidden, 1))
        self.from_question = layer(integer("positions", positions, 1), hidden, bias=False)
        self.from_context = layer(hidden, hidden, bias=False)
        self.to_output = layer(hidden, outputs)

    def forward(self, words: Tensor, question: Tensor) -> Tensor:
        """The outputs after each word, and after the question."""
        last = self.from_question(question) + self.from_word.bias
        drive = torch.cat([self.from_word(words), last.unsqueeze(1)], 1)
        return torch.tanh(self.to_output(_recur(drive, self.from_context)))


class Feedforward(nn.Module):
    """One hidden layer, with a block of inputs and a block of outputs for each position.

    The question has a block of inputs too, and the answer a block of outputs.

    Parameters
    ----------
    inputs, outputs
        Units in the code of a word that is heard, and of one that is spoken.
    positions
        The length of a sentence.
    hidden
        Units in the hidden layer.

    Examples
    --------
    >>> from systematicity import tensor
    >>> words, questions, _ = tensor.sentence_task(overlap=0).train.encode()
    >>> tensor.Feedforward(hidden=10)(words, questions).shape
    torch.Size([20, 4, 8])
    """

    stackable = True

    def __init__(
        self, inputs: int = 8, outputs: int = 8, positions: int = 3, *, hidden: int = 40
    ) -> None:
        super().__init__()
        inputs, outputs = integer("inputs", inputs, 1), integer("outputs", outputs, 1)
        positions = integer("positions", positions, 1)
        self.from_words = layer(positions * inputs, integer("hidden", hidden, 1))
        self.from_question = layer(positions, hidden, bias=False)
        self.to_output = layer(hidden, (positions + 1) * outputs)

    def forward(self, words: Tensor, question: Tensor) -> Tensor:
        """A copy of each word, and the answer, all at once."""
        hidden = torch.tanh(self.from_words(words.flatten(1)) + self.from_question(question))
        return torch.tanh(self.to_output(hidden)).reshape(len(words), words.shape[1] + 1, -1)


NETWORKS = {"tensor": TensorRecurrent, "elman": Elman, "feedforward": Feedforward}


def _recur(drive: Tensor, from_context: nn.Linear) -> Tensor:
    """The states s_t = tanh(drive_t + U s_(t−1)), starting from a context of zero."""
    first, *rest = drive.unbind(1)
    states = [torch.tanh(first)]
    for step in rest:
        states.append(torch.tanh(step + from_context(states[-1])))
    return torch.stack(states, 1)
