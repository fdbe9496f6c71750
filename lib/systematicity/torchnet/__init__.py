"""Any torch module, optimizer and loss, on the datasets of ``linear``.

Use it to ask what a bias, Adam, minibatches or cross-entropy change::

    from functools import partial

    import torch
    from systematicity import linear, torchnet

    data = linear.Dataset([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 2, 3, 4])
    model, adam = partial(torch.nn.Linear, 2, 1), partial(torch.optim.Adam, lr=0.1)
    run = torchnet.train(model, data, optimizer=adam, epochs=200, seeds=range(5))
    print(run.loss[:, -1])
"""

from systematicity._guards.extras import require_extra

require_extra("torchnet", "torch", "torch")

# ruff: noqa: E402
from systematicity.torchnet.generations import iterate
from systematicity.torchnet.results import Chain, Run
from systematicity.torchnet.training import train

__all__ = ["Chain", "Run", "iterate", "train"]
